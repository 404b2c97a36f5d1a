package sandbox

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// Ports come from below the range that kernels give to outgoing connections, so that none is taken
// between choosing and binding it, or while its program restarts.
const (
	lowestPort = 12000
	portCount  = 18000
)

var chosenPorts sync.Map

// FreePort returns a port of 127.0.0.1 that is free and that this process has not chosen before.
func FreePort() int {
	for range portCount {
		port := lowestPort + rand.IntN(portCount)
		if _, taken := chosenPorts.LoadOrStore(port, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", loopback(port)); err == nil {
			_ = listener.Close()
			return port
		}
	}
	panic("sandbox: cannot listen on any port of 127.0.0.1")
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }
