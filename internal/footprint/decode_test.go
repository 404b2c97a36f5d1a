package footprint

import (
	"encoding/json"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/randfill"
)

func TestValidSpecsDecodeAsKubernetesDecodesThem(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0.3).NumElements(1, 2).Funcs(
		func(quantity *resource.Quantity, _ randfill.Continue) { *quantity = resource.MustParse("2Gi") },
		func(share *intstr.IntOrString, c randfill.Continue) {
			*share = []intstr.IntOrString{intstr.FromInt32(3), intstr.FromString("5%")}[c.Intn(2)]
		},
		func(meta *metav1.ObjectMeta, c randfill.Continue) { c.Fill(&meta.Labels) },
	)
	for range 30 {
		var want appsv1.DeploymentSpec
		filler.Fill(&want)
		data, err := json.Marshal(want)
		var tree any
		if err != nil || kjson.Unmarshal(data, &tree) != nil {
			t.Fatal(err)
		}
		got := decodeTree[appsv1.DeploymentSpec](tree, specPath, func(invalid Invalid) { t.Error(invalid) })
		if !equality.Semantic.DeepEqual(*got, want) {
			equal(t, *got, want)
		}
	}
}

func FuzzOf(f *testing.F) {
	for _, spec := range []string{`{"replicas": 1e400}`, `[]`, `{"redis": 3, "resources": {"limits": {"cpu": "1e99"}}, "template": {"spec": [null]}}`} {
		f.Add([]byte(spec))
	}
	kinds := new(Rules).Kinds()
	for kind := range builtInKinds {
		kinds = append(kinds, kind)
	}
	f.Fuzz(func(t *testing.T, spec []byte) {
		for _, kind := range kinds {
			objects := parse(t, workload(kind.WithVersion("v1").GroupVersion().String(), kind.Kind, ""))
			objects[0].JSON = []byte(`{"metadata": {}, "spec": ` + string(spec) + `}`)
			for _, set := range new(Rules).Of(t.Context(), objects, nil).PodSets {
				if set.Count < 0 {
					t.Errorf("%s has %d pods", kind, set.Count)
				}
			}
		}
	})
}
