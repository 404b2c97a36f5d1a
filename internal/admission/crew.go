package admission

import "time"

const crewIdlesFor = 10 * time.Second

// A crew runs each job on a goroutine of its own, and reuses idle ones: growing a new goroutine's
// stack to a decision's depth costs a tenth of the decision.
type crew chan func()

func (c crew) start(job func()) {
	select {
	case c <- job:
	default:
		go c.work(job)
	}
}

func (c crew) work(job func()) {
	idle := time.NewTicker(crewIdlesFor)
	defer idle.Stop()
	for {
		job()
		select {
		case job = <-c:
		case <-idle.C:
			return
		}
	}
}
