package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Omitted is what a template wrote and its object's JSON does not show.
type Omitted struct {
	// Template, Kind and Name identify the object.
	Template, Kind, Name string
	// Repeated are the keys that were given twice.
	Repeated []values.Path
	// Contents is set for a Secret or a ConfigMap.
	Contents *Contents
}

// Contents describes the data of a Secret or a ConfigMap without holding it.
type Contents struct {
	Immutable bool
	// NotMaps names those of data, stringData and binaryData that are something other than a map.
	NotMaps []string
	// Entries are sorted by field and key.
	Entries []Entry
}

// Entry describes one value of a Secret or a ConfigMap.
type Entry struct {
	// Field is data, stringData or binaryData.
	Field, Key         string
	NotText, NotBase64 bool
	// Size is that of the decoded value.
	Size int
	// Digest is that of the value as written. It is left zero for a Secret.
	Digest [sha256.Size]byte
}

// ContentsOf describes a decoded Secret or ConfigMap.
func ContentsOf(object map[string]any) *Contents {
	secret := object["kind"] == "Secret"
	contents := &Contents{Immutable: object["immutable"] == true}
	for _, field := range []string{"binaryData", "data", "stringData"} {
		entries, isMap := object[field].(map[string]any)
		if !isMap && object[field] != nil {
			contents.NotMaps = append(contents.NotMaps, field)
		}
		for key, value := range entries {
			written, isText := value.(string)
			entry := Entry{Field: field, Key: key, NotText: !isText && value != nil, Size: len(written)}
			if field == "binaryData" || (secret && field == "data") {
				decoded, err := base64.StdEncoding.DecodeString(written)
				entry.Size, entry.NotBase64 = len(decoded), err != nil && !isPlaceholder(written)
			}
			if !secret {
				entry.Digest = sha256.Sum256([]byte(written))
			}
			contents.Entries = append(contents.Entries, entry)
		}
	}
	slices.SortFunc(contents.Entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Key, b.Key)) })
	return contents
}

// isPlaceholder says whether a text stands for another: a Flux variable, SOPS text or a snapshot's stand-in.
func isPlaceholder(written string) bool {
	return strings.Contains(written, "${") || strings.HasPrefix(written, "ENC[") || text.HasStandIn(written)
}
