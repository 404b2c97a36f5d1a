package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Server is the page on a loopback port. It acts with the user's credentials, and any user of the
// machine can reach the port, so it answers only under a path that is new on every run.
type Server struct {
	listener net.Listener
	secret   string
	handler  http.Handler
}

// Listen opens a port on 127.0.0.1. Port 0 picks a free one.
func Listen(cluster *Cluster, port int) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	secret := strings.ToLower(rand.Text())
	handler := http.NewCrossOriginProtection().Handler(http.StripPrefix("/"+secret, cluster.routes()))
	return &Server{listener: listener, secret: secret, handler: handler}, nil
}

// URL is the address to open.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/" + s.secret + "/" }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: http.HandlerFunc(s.guard), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) guard(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")

	secret, _, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !isLoopbackHost(r.Host):
		http.Error(w, "This page answers only as 127.0.0.1 or localhost.", http.StatusMisdirectedRequest)
	case subtle.ConstantTimeCompare([]byte(secret), []byte(s.secret)) != 1:
		http.Error(w, "Open the whole address that kubectl headroom ui printed.", http.StatusNotFound)
	case !hasSlash:
		http.Redirect(w, r, "/"+s.secret+"/", http.StatusFound)
	default:
		s.handler.ServeHTTP(w, r)
	}
}

// isLoopbackHost checks the Host header, which guards against DNS rebinding. It accepts any port, so
// that the page works through a tunnel.
func isLoopbackHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return host == "127.0.0.1" || host == "::1" || strings.EqualFold(host, "localhost")
}
