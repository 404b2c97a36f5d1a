package render

import (
	"math"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// sizedCache drops its least recently used entries once they weigh more than a budget, but always
// keeps the newest. It is not safe for concurrent use.
type sizedCache[V any] struct {
	entries        *simplelru.LRU[string, weighed[V]]
	weight, budget int64
}

type weighed[V any] struct {
	value  V
	weight int64
}

func newSizedCache[V any](budget int64) *sizedCache[V] {
	c := &sizedCache[V]{budget: budget}
	// The only error is for a size below one.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ string, entry weighed[V]) { c.weight -= entry.weight })
	return c
}

func (c *sizedCache[V]) get(key string) (V, bool) {
	entry, ok := c.entries.Get(key)
	return entry.value, ok
}

func (c *sizedCache[V]) add(key string, value V, weight int) {
	const entryOverhead = 200
	entry := weighed[V]{value, int64(weight + len(key) + entryOverhead)}
	c.entries.Remove(key)
	c.entries.Add(key, entry)
	for c.weight += entry.weight; c.weight > c.budget && c.entries.Len() > 1; {
		c.entries.RemoveOldest()
	}
}

// values lists the entries, oldest first.
func (c *sizedCache[V]) values() []V {
	values := make([]V, 0, c.entries.Len())
	for _, entry := range c.entries.Values() {
		values = append(values, entry.value)
	}
	return values
}
