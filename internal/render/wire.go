package render

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"time"
)

// The pool sends a job. The worker may ask questions, each of which gets an answer, and then
// sends its result.

type job struct {
	Digest string
	// LoadOnly asks the worker to prepare the chart and render nothing.
	LoadOnly           bool
	Release, Namespace string
	Upgrade            bool
	SkipSchema         bool
	Notes              bool
	Lookups            bool
	Values             []byte
	// Capabilities is sent only when it differs from the last job's.
	Capabilities    Capabilities
	NewCapabilities bool
	// Timeout lets a worker end itself if the pool is no longer there to do it.
	Timeout time.Duration
}

// reply is a question, if NeedChart or Lookup is set, or else the result.
type reply struct {
	NeedChart bool
	Lookup    *Query

	Objects       []renderedObject
	Notes         string
	SchemaSkipped bool

	Schema   *SchemaError
	Template *TemplateError
	Limit    *LimitError
	Other    string
}

type renderedObject struct {
	Template string
	JSON     []byte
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
