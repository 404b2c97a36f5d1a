package worker

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"time"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/engine"
)

// The pool sends a job. The worker may ask questions, each of which gets an answer, and then
// sends its result.

type job struct {
	engine.Job
	Digest string
	// LoadOnly asks the worker to prepare the chart and render nothing.
	LoadOnly bool
	Lookups  bool
	// Capabilities is sent only when it differs from the last job's.
	Capabilities    render.Capabilities
	NewCapabilities bool
	// Timeout lets a worker end itself if the pool is no longer there to do it.
	Timeout time.Duration
}

// reply is a question, if NeedChart or Lookup is set, or else the result.
type reply struct {
	NeedChart bool
	Lookup    *render.Query

	engine.Result

	Schema   *render.SchemaError
	Template *render.TemplateError
	Limit    *render.LimitError
	Other    string
}

type answer struct{ Data []byte }

func failure(err error) *reply {
	var r reply
	if !errors.As(err, &r.Schema) && !errors.As(err, &r.Template) && !errors.As(err, &r.Limit) {
		r.Other = err.Error()
	}
	return &r
}

func (r *reply) err() error {
	switch {
	case r.Schema != nil:
		return r.Schema
	case r.Template != nil:
		return r.Template
	case r.Limit != nil:
		return r.Limit
	case r.Other != "":
		return errors.New(r.Other)
	}
	return nil
}

type connection struct {
	*gob.Encoder
	*gob.Decoder
}

func connect(in io.Reader, out io.Writer) connection {
	return connection{gob.NewEncoder(out), gob.NewDecoder(bufio.NewReaderSize(in, 64<<10))}
}
