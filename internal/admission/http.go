package admission

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const (
	// The API server takes objects of up to 3Mi, and an update carries two.
	maxBodyBytes = 7 << 20
	// At most this much is allocated in advance, since Content-Length may be wrong.
	presizedBytes = 64 << 10
)

// lenient accepts what the API server's own decoder accepts.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// A handler serves one webhook over HTTP. It replaces controller-runtime's, which scans each body
// two more times and denies a request that it cannot read.
type handler admission.HandlerFunc

func (handle handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	review, err := readReview(w, r)
	if err != nil {
		// An HTTP error leaves the outcome to the entry's failurePolicy.
		status := http.StatusBadRequest
		if errors.As(err, new(*http.MaxBytesError)) {
			status = http.StatusRequestEntityTooLarge
		}
		http.Error(w, err.Error(), status)
		return
	}
	request := admission.Request{AdmissionRequest: *review.Request}
	response := handle(withTimeout(r), request)
	if err := response.Complete(request); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	// A failed write means that the API server has gone, and there is no one else to tell.
	_ = json.MarshalWrite(w, admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: &response.AdmissionResponse}, lenient)
}

func readReview(w http.ResponseWriter, r *http.Request) (*admissionv1.AdmissionReview, error) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), presizedBytes)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBodyBytes)); err != nil {
		return nil, err
	}
	review := &admissionv1.AdmissionReview{}
	if err := json.Unmarshal(body.Bytes(), review, lenient); err != nil {
		return nil, fmt.Errorf("not an AdmissionReview: %w", err)
	}
	if review.Request == nil {
		return nil, errors.New("not an AdmissionReview: it has no request")
	}
	return review, nil
}

type timeoutKey struct{}

// withTimeout stores the API server's timeout parameter in the context.
func withTimeout(r *http.Request) context.Context {
	if timeout, err := time.ParseDuration(r.URL.Query().Get("timeout")); err == nil && timeout > 0 {
		return context.WithValue(r.Context(), timeoutKey{}, timeout)
	}
	return r.Context()
}

// usableTime leaves the API server a quarter of its timeout for the answer to arrive.
func usableTime(ctx context.Context) (time.Duration, bool) {
	timeout, ok := ctx.Value(timeoutKey{}).(time.Duration)
	return timeout * 3 / 4, ok
}
