package gitops

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/text"
)

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)

// ParseVariables reads NAME=VALUE pairs.
func ParseVariables(pairs []string) (map[string]string, error) {
	parsed := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || !variableName.MatchString(name) {
			return nil, fmt.Errorf("%q is not NAME=VALUE, with a name of letters, digits and underscores", pair)
		}
		parsed[name] = value
	}
	return parsed, nil
}

func hasVariable(written string) bool { return strings.Contains(written, "${") }

func isEncrypted(written string) bool { return strings.HasPrefix(written, "ENC[") }

// variables are what a Kustomization substitutes. An unknown one is left as ${NAME}, which the checks
// take for an assumed input. Flux's own substitution would make it empty, or fail.
type variables struct {
	values map[string]string
	// incomplete is set when a source could not be read, so that a default may not be what applies.
	incomplete bool
}

func placeholder(name string) string { return "${" + name + "}" }

func (v *variables) set(name, value string) {
	if isEncrypted(value) || text.HasStandIn(value) {
		value = placeholder(name)
	}
	v.values[name] = strings.ReplaceAll(value, "\n", "")
}

// variablesOf returns nil where Flux substitutes nothing. own are the objects of the same build.
func (b *builder) variablesOf(ctx context.Context, k *kustomization, own []*manifest.Object) (*variables, error) {
	found, always := &variables{values: map[string]string{}}, false
	if k != nil {
		postBuild := k.Spec.PostBuild
		if postBuild == nil {
			return nil, nil
		}
		always = postBuild.SubstituteStrategy == "Always"
		for _, ref := range postBuild.SubstituteFrom {
			source, err := b.variableSource(ctx, k.variableKey(ref), own)
			if source != nil {
				found.addFrom(source)
			} else if err != nil || !ref.Optional {
				found.incomplete = true
			}
		}
		for name, value := range postBuild.Substitute {
			if !variableName.MatchString(name) {
				return nil, k.object.Fault("spec.postBuild.substitute["+name+"]", fmt.Sprintf("%q is not the name of a variable", name))
			}
			found.set(name, value.Text())
		}
	}
	maps.Copy(found.values, b.options.Variables)
	if len(found.values) == 0 && !found.incomplete && !always {
		return nil, nil
	}
	return found, nil
}

// variableSource never asks the cluster for a Secret, whose values would end up in a pipeline's log.
func (b *builder) variableSource(ctx context.Context, key objectKey, own []*manifest.Object) (*manifest.Object, error) {
	for _, object := range own {
		if keyOf(object) == key {
			return object, nil
		}
	}
	if key.kind != cluster.ConfigMapKind && b.objects[key] == nil {
		return nil, cluster.ErrUnknown
	}
	return b.get(ctx, key)
}

func (k *kustomization) variableKey(ref fluxkustomize.SubstituteReference) objectKey {
	return objectKey{schema.GroupKind{Kind: ref.Kind}, k.object.Meta.Namespace, ref.Name}
}

// scalar is text that may have been written, or substituted, without quotes.
type scalar struct{ manifest.Node }

func (s *scalar) UnmarshalJSON(data []byte) error {
	s.JSON = append([]byte(nil), data...)
	return nil
}

func (v *variables) addFrom(source *manifest.Object) {
	holder, err := manifest.Shared[struct {
		Data       map[string]scalar `json:"data"`
		StringData map[string]scalar `json:"stringData"`
	}](source)
	if err != nil {
		v.incomplete = true
		return
	}
	for name, node := range holder.Data {
		value := node.Text()
		if source.GroupKind() == cluster.SecretKind {
			decoded, err := base64.StdEncoding.DecodeString(value)
			if value = string(decoded); err != nil {
				value = placeholder(name)
			}
		}
		// A snapshot hides the keys that it does not know to be harmless.
		v.incomplete = v.incomplete || text.HasStandIn(name)
		v.set(name, value)
	}
	for name, node := range holder.StringData {
		v.set(name, node.Text())
	}
}

// substitute works on the object's YAML, as Flux does, so that a variable may become a number or a list.
func (v *variables) substitute(object *manifest.Object) ([]byte, error) {
	disabled := object.Meta.Labels[substituteKey] == fluxkustomize.DisabledValue || object.Meta.Annotations[substituteKey] == fluxkustomize.DisabledValue
	if v == nil || disabled || !strings.Contains(string(object.JSON), "$") {
		return object.JSON, nil
	}
	written, err := yaml.JSONToYAML(object.JSON)
	if err != nil {
		return nil, err
	}
	template, err := envsubst.Parse(string(written))
	if err != nil {
		return nil, err
	}
	// An unset variable is an error only where it has no default, which is how the two are told apart.
	for unknown := map[string]bool{}; ; {
		last := ""
		result, err := template.Execute(func(name string) (string, bool) {
			if value, ok := v.values[name]; ok {
				return value, true
			}
			if last = name; v.incomplete || unknown[name] {
				return placeholder(name), true
			}
			return "", false
		})
		if err == nil {
			return yaml.YAMLToJSON([]byte(result))
		}
		if unknown[last] {
			return nil, err
		}
		unknown[last] = true
	}
}
