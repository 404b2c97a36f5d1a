package sandbox

import (
	"bytes"
	"encoding/json"
	"os"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    verbs: [create, update, patch, delete]
    resources: [{group: apps.cozystack.io}, {group: helm.toolkit.fluxcd.io}, {group: headroom.cozystack.io}]
`

// AuditEvent is the part of an entry in the API server's audit log that tests read.
type AuditEvent struct {
	Verb           string
	User           struct{ Username string }
	ObjectRef      struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus struct{ Code int }
	Annotations    map[string]string
}

// AuditEvents reads the audit log, oldest first. It needs Options.Audit.
func (s *Sandbox) AuditEvents() ([]AuditEvent, error) {
	log, err := os.ReadFile(s.path("logs", "audit.log"))
	if err != nil {
		return nil, err
	}
	var events []AuditEvent
	// The last line may be half written.
	for line := range bytes.Lines(log[:bytes.LastIndexByte(log, '\n')+1]) {
		var event AuditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}
