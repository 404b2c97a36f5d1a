package live

import (
	"sync"
	"time"
)

// briefWatch is how long a watch must last to show that the cache was up to date. The server also
// accepts a watch from an expired resourceVersion, but ends it at once.
const briefWatch = time.Second

// health records whether a kindWatcher is connected, and when it last was.
type health struct {
	mu sync.Mutex
	// known is set while the store can be believed. synced stays set once known has been.
	known, synced bool
	lastErr       error
	// watchingSince is zero while there is no watch.
	watchingSince time.Time
	lastHealthy   time.Time
}

func (h *health) setKnown(known bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if known && !h.known {
		h.lastHealthy = time.Now()
	}
	h.known, h.synced = known, h.synced || known
}

func (h *health) connected() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watchingSince, h.lastErr = time.Now(), nil
}

func (h *health) disconnected() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.watchingSince.IsZero() && time.Since(h.watchingSince) > briefWatch {
		h.lastHealthy = time.Now()
	}
	h.watchingSince = time.Time{}
}

// failed says whether this is the first failure since the last watch, which is the one to log.
func (h *health) failed(err error) bool {
	h.disconnected()
	h.mu.Lock()
	defer h.mu.Unlock()
	first := h.lastErr == nil
	h.lastErr = err
	return first
}

// status is a kindWatcher's health at one moment.
type status struct {
	known, synced bool
	err           error
	// age is 0 while a watch is open.
	age time.Duration
}

func (h *health) status() status {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := status{known: h.known, synced: h.synced, err: h.lastErr}
	if h.watchingSince.IsZero() {
		now.age = time.Since(h.lastHealthy)
	}
	return now
}
