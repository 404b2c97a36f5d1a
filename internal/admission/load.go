package admission

import "sync"

// effort is how much work an order gets.
type effort int

const (
	judgeFully effort = iota
	// judgeStated skips rendering.
	judgeStated
	judgeNothing
)

// Past the limit, orders are judged without rendering until this many times the limit are in flight.
const overloadFactor = 4

// loadLimiter counts the orders in flight. One namespace gets half of each limit, so that a flood from one
// tenant leaves the checks on for the others.
type loadLimiter struct {
	limit int

	mu          sync.Mutex
	rendering   int
	total       int
	byNamespace map[string]int
}

func (l *loadLimiter) enter(namespace string) (granted effort, leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own, share := l.byNamespace[namespace], (l.limit+1)/2
	switch {
	case l.total >= l.limit*overloadFactor || own >= share*overloadFactor:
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
