package chart

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/headroom-k8s/headroom/internal/text"
)

// algorithms are those of source-controller's --artifact-digest-algo.
var algorithms = map[string]func() hash.Hash{
	"sha256": sha256.New,
	"sha384": sha512.New384,
	"sha512": sha512.New,
	"blake3": func() hash.Hash { return blake3.New() },
}

// verify returns the archive's digest, which must be the given one unless that is empty.
func verify(archive []byte, digest string) (string, error) {
	algorithm := "sha256"
	if digest != "" {
		algorithm, _, _ = strings.Cut(digest, ":")
	}
	newHash, ok := algorithms[algorithm]
	if !ok {
		return "", fmt.Errorf("the digest's algorithm %q is not sha256, sha384, sha512 or blake3", text.Truncate(algorithm, 20))
	}
	sum := newHash()
	sum.Write(archive)
	actual := algorithm + ":" + hex.EncodeToString(sum.Sum(nil))
	if digest != "" && digest != actual {
		return "", errors.New("the chart archive does not match its digest")
	}
	return actual, nil
}
