package cache

import (
	"testing"
)

func TestCacheIsBounded(t *testing.T) {
	cache := New[string](3000)
	for _, key := range []string{"a", "b", "a", "a", "c"} {
		cache.Add(key, key, 1000)
	}
	if got := cache.Values(); len(got) != 2 || got[0] != "a" || got[1] != "c" {
		t.Errorf("kept %q", got)
	}
}
