package diagnose

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A Secret, ConfigMap or ServiceAccount is missing only when Kubernetes says so: Headroom reads
// none of them, and a snapshot seldom holds them.

var (
	missingObject = regexp.MustCompile(`(?i)\b(secret|configmap|serviceaccount|service account)s? \\?"?([a-z0-9][a-z0-9./-]*)\\?"? (?:was )?not found`)
	missingKey    = regexp.MustCompile(`couldn't find key (\S+) in (Secret|ConfigMap) (?:[^/\s]+/)?([a-z0-9.-]+)`)
	missingItem   = regexp.MustCompile(`references non-existent (secret|config) key: (\S+)`)
	missingClass  = regexp.MustCompile(`no (PriorityClass) with name (\S+) was found|(RuntimeClass) "([^"]+)" not found`)
)

// configFault recognises a missing object in an error, and says that subject needs it.
func configFault(subject, message string) *fault {
	f := &fault{rank: rankConfig, edit: true}
	if match := missingKey.FindStringSubmatch(message); match != nil {
		f.code, f.headline = reason.ConfigKeyMissing, fmt.Sprintf("%s needs key %s, which %s %s does not have.", subject, match[1], match[2], match[3])
		f.fix = fmt.Sprintf("Add the key to %s %s, or name one that it has.", match[2], match[3])
		return f
	}
	if match := missingItem.FindStringSubmatch(message); match != nil {
		kind := map[string]string{"secret": "Secret", "config": "ConfigMap"}[match[1]]
		f.code, f.headline = reason.ConfigKeyMissing, fmt.Sprintf("%s needs key %s, which the %s that it mounts does not have.", subject, match[2], kind)
		f.fix = fmt.Sprintf("Add the key to the %s, or name one that it has.", kind)
		return f
	}
	var kind, name string
	if match := missingObject.FindStringSubmatch(message); match != nil {
		name = match[2][strings.LastIndex(match[2], "/")+1:]
		switch strings.ToLower(match[1]) {
		case "secret":
			f.code, f.missingSecret, kind = reason.SecretMissing, name, "Secret"
		case "configmap":
			f.code, kind = reason.ConfigMapMissing, "ConfigMap"
		default:
			f.code, kind = reason.ServiceAccountMissing, "ServiceAccount"
		}
	} else if match := missingClass.FindStringSubmatch(message); match != nil {
		f.code, kind, name = reason.PodClassMissing, match[1]+match[3], match[2]+match[4]
	} else {
		return nil
	}
	f.headline = fmt.Sprintf("%s needs %s %s, which does not exist.", subject, kind, name)
	f.fix = fmt.Sprintf("Create %s %s, or name one that exists.", kind, name)
	if containsAny(message, "nodestagesecretref") {
		f.edit, f.missingSecret, f.fix = false, "", "Ask an administrator to create it where the volume's storage class names it."
	}
	return f
}
