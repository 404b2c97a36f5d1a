// Package cache has an LRU cache that is bounded by the size of its entries.
package cache

import (
	"math"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Sized drops its least recently used entries once they weigh more than a budget, but always
// keeps the newest. It is not safe for concurrent use.
type Sized[V any] struct {
	entries        *simplelru.LRU[string, weighed[V]]
	weight, budget int64
}

type weighed[V any] struct {
	value  V
	weight int64
}

// New returns a cache with a budget in bytes.
func New[V any](budget int64) *Sized[V] {
	c := &Sized[V]{budget: budget}
	// The only error is for a size below one.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ string, entry weighed[V]) { c.weight -= entry.weight })
	return c
}

// Get returns an entry, and marks it as recently used.
func (c *Sized[V]) Get(key string) (V, bool) {
	entry, ok := c.entries.Get(key)
	return entry.value, ok
}

// Add stores a value that takes weight bytes.
func (c *Sized[V]) Add(key string, value V, weight int) {
	const entryOverhead = 200
	entry := weighed[V]{value, int64(weight + len(key) + entryOverhead)}
	c.entries.Remove(key)
	c.entries.Add(key, entry)
	for c.weight += entry.weight; c.weight > c.budget && c.entries.Len() > 1; {
		c.entries.RemoveOldest()
	}
}

// Values lists the entries, oldest first.
func (c *Sized[V]) Values() []V {
	values := make([]V, 0, c.entries.Len())
	for _, entry := range c.entries.Values() {
		values = append(values, entry.value)
	}
	return values
}
