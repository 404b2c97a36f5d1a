package capacity

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

// A claim that exists keeps its class, never shrinks, and grows only in a class that expands
// volumes. The order's size is set against the real claim, which may have been expanded by hand.
// This models claim validation and the PersistentVolumeClaimResize admission plugin.
var resizeCheck = check{run: checkResizes}

func checkResizes(e *evaluation) []violation {
	var found []violation
	for _, claims := range e.next.claims {
		for _, stored := range claims.stored {
			if f := changeOf(e, claims, stored.PersistentVolumeClaim); f != nil {
				f.RestsOn(mayBeMadeAnew(e, claims, stored.PersistentVolumeClaim)...)
				found = append(found, *f)
				break
			}
		}
	}
	return found
}

// mayBeMadeAnew says why a stored claim may be gone by the time that the order's is applied.
func mayBeMadeAnew(e *evaluation, claims *claimSet, stored *corev1.PersistentVolumeClaim) []finding.Doubt {
	name := "claim " + stored.Name
	switch direct := claims.source.Kind == cluster.ClaimKind.Kind; {
	case stored.DeletionTimestamp != nil:
		return []finding.Doubt{finding.Changing(name, name+" is being deleted")}
	case direct && (claims.early || claims.stage.isHook()):
		return []finding.Doubt{finding.Changing(name, name+" is a hook, which Helm deletes with its data before it makes it again")}
	case direct && e.order.Reinstalls:
		return []finding.Doubt{finding.Changing(name, "Flux uninstalls the release first, which may delete "+name+" with its data")}
	}
	return nil
}

func changeOf(e *evaluation, claims *claimSet, stored *corev1.PersistentVolumeClaim) *violation {
	// The API server judges a claim that is applied as it is. Any other is judged only when the
	// order changes its size, since its owner reuses a retained claim of whatever size.
	direct := claims.source.Kind == cluster.ClaimKind.Kind
	current := specOf(stored)
	if direct && !claims.defaulted && current.StorageClassName != nil && classOf(&current) != classOf(&claims.spec) {
		return classChange(claims, stored)
	}
	if !direct && !changesSize(e, claims) {
		return nil
	}
	asked, has := claims.asked, sizeOf(&current)
	class := e.view.StorageClass(classOf(&current))
	problem := finding.Finding{
		Key: "resize/" + claims.key(), Excess: max(gap(asked, has), gap(has, asked)), Resource: corev1.ResourceStorage,
		Got: quantity.Exact(corev1.ResourceStorage, asked), Candidates: []string{quantity.Exact(corev1.ResourceStorage, has)},
	}
	change := fmt.Sprintf("claim %s from %s to %s", stored.Name, problem.Candidates[0], problem.Got)
	switch capacity, reported := stored.Status.Capacity[corev1.ResourceStorage]; {
	case asked.Equal(has):
		return nil
	case !isBound(stored):
		problem.Code, problem.Outlook = reason.ClaimCannotChange, finding.NotNow
		problem.Predicate, problem.Remedy = "would resize "+change+", which cannot change until it is bound", "delete the claim to have it made anew"
	case exceeds(has, asked) && reported && exceeds(asked, capacity):
		// A request may be lowered towards the real size after an expansion failed.
		return nil
	case exceeds(has, asked):
		problem.Code, problem.Predicate = reason.ClaimShrinks, "would shrink "+change+", and a volume cannot shrink"
		problem.Remedy = "copy the data to a new, smaller volume"
	case !e.view.Known(cluster.StorageClassKind):
		return new(unknown(cluster.StorageClassKind, "volume expansion"))
	case class == nil || class.AllowVolumeExpansion == nil || !*class.AllowVolumeExpansion:
		problem.Code, problem.Predicate = reason.ClaimCannotGrow, "would grow "+change+", and "+classText(classOf(&current))+" cannot expand volumes"
		problem.Ask = "to set allowVolumeExpansion in the class, if its driver supports it"
	case claims.source.Group == "apps" && claims.source.Kind == "StatefulSet":
		problem.Code, problem.Outlook = reason.ClaimCannotChange, finding.Unproved
		problem.Predicate = "would grow " + change + ", and a StatefulSet's claim templates cannot change in place"
		problem.Remedy = "expand the claims themselves, then delete the StatefulSet with --cascade=orphan and apply it again"
	default:
		return nil
	}
	if !direct && !claims.resizes && claims.source.Kind != "StatefulSet" {
		// The operator leaves its claims alone, so the pods keep running at the old size.
		problem.Outlook = max(problem.Outlook, finding.Unproved)
	}
	return resizeFinding(claims, sizeField, problem)
}

func changesSize(e *evaluation, claims *claimSet) bool {
	if !e.isUpdate() {
		return false
	}
	old := e.prev.claimByID[claims.claimID]
	return old != nil && !claims.asked.Equal(old.asked)
}

func classChange(claims *claimSet, stored *corev1.PersistentVolumeClaim) *violation {
	has := classOf(new(specOf(stored)))
	problem := finding.Finding{
		Code: reason.ClaimCannotChange, Key: "reclass/" + claims.key(), Excess: 1, Got: classOf(&claims.spec), Candidates: []string{has},
		Predicate: fmt.Sprintf("would move claim %s from %s to %s, and a claim cannot change its class", stored.Name, classText(has), classText(classOf(&claims.spec))),
		Remedy:    "copy the data to a new claim",
	}
	if !isBound(stored) {
		problem.Outlook, problem.Remedy = finding.NotNow, "delete the claim, which holds no data, to have it made anew"
	}
	return resizeFinding(claims, classField, problem)
}

// resizeFinding leaves it to the predicate to name the claim.
func resizeFinding(claims *claimSet, field values.Path, problem finding.Finding) *violation {
	f := claims.violation(field, problem)
	if f.Subject = subjectOf(claims.source); claims.source.Kind == cluster.ClaimKind.Kind {
		f.Subject = "The order"
	}
	return &f
}

func classText(name string) string {
	if name == "" {
		return "the empty StorageClass"
	}
	return "StorageClass " + name
}
