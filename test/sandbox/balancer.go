package sandbox

import (
	"context"
	"io"
	"net"
	"sync/atomic"
)

// balancer does a Service's job on loopback: it hands each connection to the next ready replica,
// and drops it when there is none.
type balancer struct {
	listener net.Listener
	replicas atomic.Pointer[[]*Replica]
}

func newBalancer(ctx context.Context) (*balancer, error) {
	listener, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return nil, err
	}
	b := &balancer{listener: listener}
	b.setReplicas(nil)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for turn := 0; ; turn++ {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go b.forward(connection, turn)
		}
	}()
	return b, nil
}

func (b *balancer) port() int { return b.listener.Addr().(*net.TCPAddr).Port }

func (b *balancer) setReplicas(replicas []*Replica) { b.replicas.Store(&replicas) }

func (b *balancer) forward(caller net.Conn, turn int) {
	defer caller.Close()
	server := b.dial(turn)
	if server == nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, caller)
	}()
	_, _ = io.Copy(caller, server)
}

func (b *balancer) dial(turn int) net.Conn {
	replicas := *b.replicas.Load()
	for i := range replicas {
		replica := replicas[(turn+i)%len(replicas)]
		if replica.Ready() != nil {
			continue
		}
		if server, err := net.Dial("tcp", replica.WebhookAddress); err == nil {
			return server
		}
	}
	return nil
}
