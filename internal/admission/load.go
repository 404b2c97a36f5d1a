package admission

import "sync"

// level is how much work an order gets.
type level int

const (
	judgeFully level = iota
	// judgeStated skips rendering.
	judgeStated
	judgeNothing
)

// beyondLimit is how many times the limit may be in flight without rendering.
const beyondLimit = 4

// load counts the orders in flight. One namespace gets half of each limit, so that a flood from one
// tenant leaves the checks on for the others.
type load struct {
	limit int

	mu          sync.Mutex
	rendering   int
	total       int
	byNamespace map[string]int
}

func (l *load) enter(namespace string) (granted level, leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own, share := l.byNamespace[namespace], (l.limit+1)/2
	switch {
	case l.total >= l.limit*beyondLimit || own >= share*beyondLimit:
		return judgeNothing, func() {}
	case l.rendering >= l.limit || own >= share:
		granted = judgeStated
	default:
		l.rendering++
	}
	l.total++
	l.byNamespace[namespace]++
	return granted, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if granted == judgeFully {
			l.rendering--
		}
		l.total--
		if l.byNamespace[namespace]--; l.byNamespace[namespace] == 0 {
			delete(l.byNamespace, namespace)
		}
	}
}
