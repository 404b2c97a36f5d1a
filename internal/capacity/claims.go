package capacity

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	volumehelper "k8s.io/component-helpers/storage/volume"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	defaultClassAnnotation     = "storageclass.kubernetes.io/is-default-class"
	betaDefaultClassAnnotation = "storageclass.beta.kubernetes.io/is-default-class"
)

// claimID is the same for a set of claims before and after an update. A claim with a name of its
// own has no owner.
type claimID struct {
	namespace, name string
	owner           setID
}

// claimSet is a number of like claims, some of which may exist.
type claimSet struct {
	claimID
	source   footprint.Ref
	path     values.Path
	stage    stage
	estimate string
	resizes  bool
	// unretained claims may be deleted when their pod is no longer wanted.
	unretained bool
	// early claims are made before the release is applied.
	early bool
	// asked is the size that the order states. New claims may get another, which is in spec.
	asked            resource.Quantity
	keepsFirstSize   bool
	firstSizeUnknown bool
	// spec has the default class filled in. defaulted says that none was written.
	spec      corev1.PersistentVolumeClaimSpec
	defaulted bool
	count     int64
	stored    []storedClaim
	// nameless claims cannot be looked up. inherited is how many of them are taken to exist.
	nameless  bool
	inherited int64
	// prefix starts the names of a pod set's claims.
	prefix string
}

type storedClaim struct {
	*corev1.PersistentVolumeClaim
	ordinal int64
}

// fresh is the number of claims that are yet to be made.
func (c *claimSet) fresh() int64 { return c.count - int64(len(c.stored)) - c.inherited }

func (c *claimSet) has(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(c.stored, func(stored storedClaim) bool { return stored.PersistentVolumeClaim == claim })
}

// isRetained holds for claims that stay when their pods are gone for good.
func (c *claimSet) isRetained() bool { return c.source.Kind == "StatefulSet" && !c.unretained }

func (p *plan) uses(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(p.claims, func(claims *claimSet) bool { return claims.has(claim) })
}

// mayDelete says whether a claim may go when a plan, which may be nil, no longer needs it.
func (p *plan) mayDelete(claim *corev1.PersistentVolumeClaim) bool {
	return p != nil && slices.ContainsFunc(p.claims, func(claims *claimSet) bool { return claims.unretained && claims.has(claim) })
}

// isScratch holds for an operator's temporary copy of another claim, whose faults are that claim's.
func (c *claimSet) isScratch() bool {
	return c.stage.lifetime == footprint.Bootstrap && c.owner == setID{}
}

func (c *claimSet) key() string {
	if c.owner == (setID{}) {
		return c.namespace + "/" + c.name
	}
	return c.namespace + "/" + c.source.String() + "/" + c.owner.component + "/" + c.name
}

func (c *claimSet) mayBeNamed(name string) bool {
	if c.owner == (setID{}) {
		return name == c.name
	}
	return c.nameless || strings.HasPrefix(name, c.prefix)
}

func (c *claimSet) subject() string {
	if c.source.Kind == cluster.ClaimKind.Kind {
		return subjectOf(c.source)
	}
	return "Claim " + c.name + " of " + subjectOf(c.source)
}

// violation locates a finding at a field of the claims' spec.
func (c *claimSet) violation(field values.Path, problem finding.Finding) violation {
	problem.Source, problem.Subject = c.source, c.subject()
	if c.path != nil {
		problem.Path = c.path.Join(field)
	}
	return violation{Finding: problem, size: problem.Excess}
}

var (
	sizeField  = values.Keys("resources", "requests", "storage")
	classField = values.Keys("storageClassName")
)

func sizeOf(spec *corev1.PersistentVolumeClaimSpec) resource.Quantity {
	return spec.Resources.Requests[corev1.ResourceStorage]
}

func classOf(spec *corev1.PersistentVolumeClaimSpec) string {
	if spec.StorageClassName == nil {
		return ""
	}
	return *spec.StorageClassName
}

// specOf is a stored claim's spec, with the class that an old annotation may give.
func specOf(claim *corev1.PersistentVolumeClaim) corev1.PersistentVolumeClaimSpec {
	spec := claim.Spec
	if volumehelper.PersistentVolumeClaimHasClass(claim) {
		spec.StorageClassName = new(volumehelper.GetPersistentVolumeClaimClass(claim))
	}
	return spec
}

// after is the spec that a stored claim has once the order is applied.
func (c *claimSet) after(claim storedClaim) corev1.PersistentVolumeClaimSpec {
	spec := specOf(claim.PersistentVolumeClaim)
	if c.resizes && exceeds(c.asked, sizeOf(&spec)) {
		spec = withSize(spec, c.asked)
	}
	return spec
}

func withSize(spec corev1.PersistentVolumeClaimSpec, size resource.Quantity) corev1.PersistentVolumeClaimSpec {
	spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: size}
	return spec
}

func claimsOfClaim(view *cluster.View, claim *footprint.Claim) *claimSet {
	claims := &claimSet{
		claimID: claimID{namespace: claim.Source.Namespace, name: claim.Name}, source: claim.Source, path: claim.Path,
		stage: stageOf(claim.Lifetime, claim.Source, ""), estimate: claim.Estimate, resizes: claim.Resizes, spec: claim.Spec, count: 1,
		early: claim.Early, asked: sizeOf(&claim.Spec),
	}
	if stored := view.Claim(claims.namespace, claim.Name); stored != nil {
		claims.stored = []storedClaim{{PersistentVolumeClaim: stored}}
	}
	return claims
}

func claimsOfTemplate(p *plan, set *podSet, template *footprint.ClaimTemplate) *claimSet {
	claims := &claimSet{
		claimID: claimID{namespace: set.Source.Namespace, name: template.Name, owner: set.id()}, source: set.Source, path: template.Path,
		stage: stageOf(set.Lifetime, set.Source, set.Component), estimate: cmp.Or(template.Estimate, set.Estimate),
		resizes: template.Resizes, spec: template.Spec, asked: sizeOf(&template.Spec), count: set.count, nameless: template.NameFormat == "",
		unretained: template.Unretained, keepsFirstSize: template.KeepsFirstSize,
	}
	if claims.nameless {
		return claims
	}
	prefix, suffix, numbered := strings.Cut(template.NameFormat, "{i}")
	claims.prefix = prefix
	for stored := range p.view.Claims(claims.namespace) {
		middle, hasPrefix := strings.CutPrefix(stored.Name, prefix)
		middle, hasSuffix := strings.CutSuffix(middle, suffix)
		if !hasPrefix || !hasSuffix {
			continue
		}
		ordinal, _ := strconv.ParseInt(middle, 10, 64)
		spelled := strconv.FormatInt(ordinal, 10)
		if !numbered {
			ordinal, spelled = template.FirstOrdinal, ""
		}
		if middle == spelled && ordinal >= template.FirstOrdinal && ordinal-template.FirstOrdinal < set.count {
			claims.stored = append(claims.stored, storedClaim{stored, ordinal})
		}
	}
	if template.KeepsFirstSize && len(claims.stored) > 0 && claims.fresh() > 0 {
		claims.keepFirstSize(p.how)
	}
	return claims
}

// keepFirstSize gives new claims the size of those that exist. If the operator resizes those, they
// no longer show how small the first size was.
func (c *claimSet) keepFirstSize(how assumptions) {
	size := c.asked
	for _, stored := range c.stored {
		size = lesser(size, sizeOf(&stored.Spec))
	}
	if c.firstSizeUnknown = c.resizes; c.firstSizeUnknown && how.certain {
		size = resource.Quantity{}
	}
	c.spec = withSize(c.spec, size)
}

func (p *plan) addClaims(claims *claimSet) *claimSet {
	claims.spec, claims.defaulted = withDefaultClass(p.view, claims.spec), claims.spec.StorageClassName == nil
	p.claims, p.claimByID[claims.claimID] = append(p.claims, claims), claims
	return claims
}

// inheritNamelessClaims takes the claims that cannot be looked up to be as the old order made them.
func (p *plan) inheritNamelessClaims(prev *plan) {
	for _, claims := range p.claims {
		if old := prev.claimByID[claims.claimID]; old != nil && claims.nameless && classOf(&old.spec) == classOf(&claims.spec) {
			claims.inherited = min(claims.count, old.count)
		}
	}
}

// inheritFirstSizes is keepFirstSize for claims of which none is in sight, where the old order tells the first size.
func (p *plan) inheritFirstSizes(prev *plan) {
	for _, claims := range p.claims {
		old := prev.claimByID[claims.claimID]
		if old == nil || !claims.keepsFirstSize || len(claims.stored) > 0 || claims.count <= old.count || !exceeds(claims.asked, old.asked) {
			continue
		}
		if claims.firstSizeUnknown = true; p.how.certain {
			claims.spec = withSize(claims.spec, old.asked)
		}
	}
}

// withDefaultClass picks the newest of the default classes, as the API server does.
func withDefaultClass(view *cluster.View, spec corev1.PersistentVolumeClaimSpec) corev1.PersistentVolumeClaimSpec {
	if spec.StorageClassName != nil {
		return spec
	}
	defaults := slices.DeleteFunc(view.StorageClasses(), func(class *storagev1.StorageClass) bool { return !isDefault(class) })
	if len(defaults) > 0 {
		spec.StorageClassName = &slices.MaxFunc(defaults, byAge).Name
	}
	return spec
}

// byAge puts the newest class last. One that was never stored is about to be.
func byAge(a, b *storagev1.StorageClass) int {
	switch unstoredA, unstoredB := a.CreationTimestamp.IsZero(), b.CreationTimestamp.IsZero(); {
	case unstoredA && !unstoredB:
		return 1
	case unstoredB && !unstoredA:
		return -1
	}
	return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
}

func isDefault(class *storagev1.StorageClass) bool {
	return class.Annotations[defaultClassAnnotation] == "true" || class.Annotations[betaDefaultClassAnnotation] == "true"
}

// provisions says whether a class, which may be nil, makes volumes on demand.
func provisions(class *storagev1.StorageClass) bool {
	return class != nil && class.Provisioner != volumehelper.NotSupportedProvisioner
}

func waitsForPod(class *storagev1.StorageClass) bool {
	return class != nil && class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// isBound also holds for a claim without a status, as files have them.
func isBound(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Status.Phase != corev1.ClaimPending
}
