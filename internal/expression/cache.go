package expression

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	maxCachedBytes = 16 << 20
	// These estimate the memory of a plan.
	bytesPerPlan = 2 << 10
	bytesPerNode = 256
)

var plans = newPlanCache(maxCachedBytes)

// planCache keeps the most recently used plans, up to a total size.
type planCache struct {
	// compiling admits one compilation at a time, since parsing a long expression takes megabytes.
	compiling sync.Mutex

	mutex           sync.Mutex
	plans           *simplelru.LRU[Program, *plan]
	bytes, maxBytes int
}

func newPlanCache(maxBytes int) *planCache {
	c := &planCache{maxBytes: maxBytes}
	// NewLRU fails only for a size below 1.
	c.plans, _ = simplelru.NewLRU(math.MaxInt, func(program Program, evicted *plan) { c.bytes -= cachedBytes(program, evicted) })
	return c
}

func cachedBytes(program Program, compiled *plan) int {
	return bytesPerPlan + 2*len(program.source) + len(program.variables) + compiled.nodes*bytesPerNode
}

func (c *planCache) get(program Program) (*plan, error) {
	if cached, ok := c.find(program); ok {
		return cached, nil
	}
	c.compiling.Lock()
	defer c.compiling.Unlock()
	if cached, ok := c.find(program); ok {
		return cached, nil
	}
	compiled, err := program.compile()
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.plans.Add(program, compiled)
	for c.bytes += cachedBytes(program, compiled); c.bytes > c.maxBytes; {
		c.plans.RemoveOldest()
	}
	return compiled, nil
}

func (c *planCache) find(program Program) (*plan, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.plans.Get(program)
}
