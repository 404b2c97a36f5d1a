package cluster

import (
	"iter"

	"github.com/google/btree"
)

const tableDegree = 16

// edit stands for the writes between two published views. A table remembers the address of the edit
// that last copied it, so that one edit copies it only once.
type edit struct{ wrote bool }

type row[T any] struct {
	group, name string
	value       T
}

// table is a sorted map from (group, name), where group is mostly a namespace. Copies share
// structure: the first write of each edit forks the tree, and pays only for the path that it changes.
type table[T any] struct {
	tree  *btree.BTreeG[row[T]]
	owner *edit
}

func (t *table[T]) writable(e *edit) *btree.BTreeG[row[T]] {
	switch {
	case t.tree == nil:
		t.tree = btree.NewG(tableDegree, func(a, b row[T]) bool {
			if a.group != b.group {
				return a.group < b.group
			}
			return a.name < b.name
		})
	case t.owner != e:
		// Clone writes to its receiver, which readers and other forks share.
		header := *t.tree
		t.tree = header.Clone()
	}
	t.owner, e.wrote = e, true
	return t.tree
}

func (t *table[T]) put(e *edit, group, name string, value T) {
	t.writable(e).ReplaceOrInsert(row[T]{group, name, value})
}

func (t *table[T]) remove(e *edit, group, name string) {
	if t.tree != nil {
		t.writable(e).Delete(row[T]{group: group, name: name})
	}
}

// get returns the zero value for a row that is not there.
func (t table[T]) get(group, name string) T {
	var found row[T]
	if t.tree != nil {
		found, _ = t.tree.Get(row[T]{group: group, name: name})
	}
	return found.value
}

func (t table[T]) len() int {
	if t.tree == nil {
		return 0
	}
	return t.tree.Len()
}

func (t table[T]) in(group string) iter.Seq[T] {
	return func(yield func(T) bool) {
		if t.tree != nil {
			t.tree.AscendGreaterOrEqual(row[T]{group: group}, func(r row[T]) bool { return r.group == group && yield(r.value) })
		}
	}
}

// keysOf yields the keys of one group, or of all when it is empty.
func keysOf[T any](t table[T], group string) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		if t.tree != nil {
			t.tree.AscendGreaterOrEqual(row[T]{group: group}, func(r row[T]) bool {
				return (group == "" || r.group == group) && yield(Key{r.group, r.name})
			})
		}
	}
}

func (t table[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		if t.tree != nil {
			t.tree.Ascend(func(r row[T]) bool { return yield(r.value) })
		}
	}
}
