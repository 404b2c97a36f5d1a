package chart

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
)

func cozystackPackage(t *testing.T) documents {
	all := documents{}
	all.add(t, readFile(t, "../../config/cozystack/package.yaml"))
	return all
}

func TestThePackagesValuesSuitTheChart(t *testing.T) {
	type component struct{ Values json.RawMessage }
	installed := parse[struct {
		Spec struct{ Components map[string]component }
	}](t, cozystackPackage(t)["Package/headroom"])
	deployment := get[appsv1.Deployment](t, render(t, string(installed.Spec.Components["headroom"].Values)), "Deployment/headroom")
	if image := deployment.Spec.Template.Spec.Containers[0].Image; !strings.HasPrefix(image, "REGISTRY/headroom:") {
		t.Errorf("the image is %s", image)
	}
}

func TestThePackageIsValidAgainstCozystacksCRDs(t *testing.T) {
	checkout := os.Getenv("COZYSTACK_CHECKOUT")
	if checkout == "" {
		t.Skip("COZYSTACK_CHECKOUT names no checkout of Cozystack")
	}
	for _, kind := range []string{"PackageSource", "Package"} {
		file := filepath.Join(checkout, "internal/crdinstall/manifests/cozystack.io_"+strings.ToLower(kind)+"s.yaml")
		crd := parse[apiextensionsv1.CustomResourceDefinition](t, readFile(t, file))
		var props apiextensions.JSONSchemaProps
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil); err != nil {
			t.Fatal(err)
		}
		validator, _, err := validation.NewSchemaValidator(&props)
		if err != nil {
			t.Fatal(err)
		}
		structural, err := schema.NewStructural(&props)
		if err != nil {
			t.Fatal(err)
		}
		object := parse[map[string]any](t, cozystackPackage(t)[kind+"/headroom"])
		faults := validation.ValidateCustomResource(nil, object, validator)
		unknown := pruning.PruneWithOptions(object, structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		if object["spec"] == nil || len(faults)+len(unknown) > 0 {
			t.Errorf("%s: faults %v, unknown fields %v in %v", kind, faults, unknown, object)
		}
	}
}
