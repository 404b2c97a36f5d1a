package snapshot

import (
	"encoding/json"
	"strings"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// A valuesFile is a key of a ConfigMap that a release takes values from.
type valuesFile struct{ namespace, configMap, key string }

// valuesFilesOf gives each file's targetPath, which is empty for one that holds whole values.
func valuesFilesOf(objects []*manifest.Object) map[valuesFile]string {
	files := map[valuesFile]string{}
	for _, object := range objects {
		for _, ref := range valuesFrom(object) {
			if ref.Kind == cluster.ConfigMapKind.Kind {
				files[valuesFile{object.Meta.Namespace, ref.Name, ref.GetValuesKey()}] = ref.TargetPath
			}
		}
	}
	return files
}

// configMapData scrubs each file as the values that it holds, or as the single value that it is.
func (s *scrubber) configMapData(configMap *manifest.Object, data any) fields {
	files, _ := data.(fields)
	saved := make(fields, len(files))
	for key, value := range files {
		content, _ := value.(string)
		targetPath, used := s.valuesFiles[valuesFile{configMap.Meta.Namespace, configMap.Meta.Name, key}]
		if !used || !s.keepValues {
			content = s.file(key, content, targetPath)
		}
		saved[s.key(key)] = content
	}
	return saved
}

func (s *scrubber) file(key, content, targetPath string) string {
	at := place{}.child(key)
	if targetPath != "" {
		for step := range strings.SplitSeq(targetPath, ".") {
			at = at.child(step)
		}
	} else if tree, err := decodeYAML([]byte(content)); err == nil && tree != nil {
		// A tree that was decoded from JSON can always be encoded.
		scrubbed, _ := json.Marshal(s.untyped(tree, place{sensitive: at.sensitive}))
		return string(scrubbed)
	}
	if s.keeps(strings.Trim(content, " \r\n\"'"), at) {
		return content
	}
	return s.standIn(content)
}
