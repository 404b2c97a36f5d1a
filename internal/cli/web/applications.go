package web

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/text"
)

const (
	maxLogs = 3
	// maxOwnNamespaces limits how many namespaces are listed one by one, for a user who may not list them all at once.
	maxOwnNamespaces = 20
)

type applicationList struct {
	Now          time.Time        `json:"now"`
	Applications []applicationRow `json:"applications"`
	Note         string           `json:"note,omitempty"`
}

// applicationRow is one row of the list of applications.
type applicationRow struct {
	Kind          string         `json:"kind"`
	Namespace     string         `json:"namespace"`
	Name          string         `json:"name"`
	State         v1alpha1.State `json:"state"`
	Stuck         bool           `json:"stuck"`
	NotReadySince string         `json:"notReadySince"`
	Reason        string         `json:"reason,omitempty"`
	Message       string         `json:"message,omitempty"`
}

type applicationDetail struct {
	Now       time.Time                 `json:"now"`
	Diagnosis *v1alpha1.DiagnosisStatus `json:"diagnosis"`
	Logs      []containerLog            `json:"logs"`
}

type containerLog struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Previous  bool   `json:"previous"`
	Text      string `json:"text"`
	Problem   string `json:"problem,omitempty"`
}

func (c *Cluster) applications(r *http.Request) (applicationList, error) {
	list := applicationList{Now: c.Now(), Applications: []applicationRow{}}
	namespace, options := r.URL.Query().Get("namespace"), diagnose.Options{Now: list.Now, KubectlFlags: c.KubectlFlags}
	all, err := diagnose.All(r.Context(), c.Reader, namespace, options)
	if namespace == "" && apierrors.IsForbidden(err) {
		var readable []string
		all, readable, err = c.ownApplications(r.Context(), options)
		list.Note = "You may not list every namespace. These are the applications of " + text.List(readable, 5) + "."
	}
	for i := range all {
		list.Applications = append(list.Applications, summarize(&all[i]))
	}
	slices.SortStableFunc(list.Applications, func(a, b applicationRow) int { return a.rank() - b.rank() })
	return list, err
}

// ownApplications diagnoses each of the user's namespaces in turn. It fails only when none of them can be read.
func (c *Cluster) ownApplications(ctx context.Context, options diagnose.Options) (all []v1alpha1.DiagnosisStatus, readable []string, err error) {
	namespaces := c.namespaces(ctx)
	if len(namespaces) > maxOwnNamespaces {
		namespaces = []string{c.Namespace}
	}
	for _, namespace := range namespaces {
		var found []v1alpha1.DiagnosisStatus
		if found, err = diagnose.All(ctx, c.Reader, namespace, options); err == nil {
			all, readable = append(all, found...), append(readable, namespace)
		}
	}
	if len(readable) > 0 {
		return all, readable, nil
	}
	return nil, nil, err
}

func summarize(diagnosis *v1alpha1.DiagnosisStatus) applicationRow {
	row := applicationRow{
		Kind: diagnosis.Kind, Namespace: diagnosis.Namespace, Name: diagnosis.Name,
		State: diagnosis.State, Stuck: diagnosis.Stuck, NotReadySince: diagnosis.NotReadySince,
	}
	if len(diagnosis.Causes) > 0 {
		row.Reason = diagnosis.Causes[0].Reason
		row.Message, _, _ = strings.Cut(diagnosis.Causes[0].Message, "\n")
	}
	return row
}

// rank orders the rows: stuck ones first, then those with a cause, then those that are not ready.
func (s applicationRow) rank() int {
	return slices.Index([]bool{s.Stuck, s.Reason != "", s.State != v1alpha1.StateReady, true}, true)
}

func targetOf(r *http.Request) diagnose.Target {
	query := r.URL.Query()
	return diagnose.Target{Kind: query.Get("kind"), Namespace: query.Get("namespace"), Name: query.Get("name")}
}

func (c *Cluster) application(r *http.Request) (*applicationDetail, error) {
	target, now := targetOf(r), c.Now()
	if target.Kind == "" || target.Namespace == "" || target.Name == "" {
		return nil, badInput("the address must name a kind, a namespace and a name")
	}
	diagnosis, err := diagnose.One(r.Context(), c.Reader, target, diagnose.Options{Now: now, KubectlFlags: c.KubectlFlags})
	if err != nil {
		return nil, err
	}
	page := &applicationDetail{Now: now, Diagnosis: diagnosis, Logs: []containerLog{}}
	for _, cause := range diagnosis.Causes {
		if cause.Container != nil && len(page.Logs) < maxLogs {
			page.Logs = append(page.Logs, c.log(r.Context(), *cause.Container))
		}
	}
	return page, nil
}

func (c *Cluster) log(ctx context.Context, container v1alpha1.ContainerRef) containerLog {
	log := containerLog{Pod: container.Pod, Container: container.Name, Previous: container.Previous}
	if c.TailLog == nil {
		log.Problem = "A snapshot holds no logs."
		return log
	}
	var err error
	if log.Text, err = c.TailLog(ctx, container); err != nil {
		log.Problem = "The log could not be read: " + err.Error()
	}
	return log
}
