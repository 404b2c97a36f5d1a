package snapshot

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// placementKeys hold what a verdict depends on, under names that anyone chooses, such as label keys.
	placementKeys = setOf("labels matchLabels nodeSelector selector affinity nodeAffinity podAffinity podAntiAffinity tolerations taints " +
		"topologySpreadConstraints allowedTopologies nodeTopology hard limits requests")
	// referenceKeys name or size something, even below a credential's key.
	referenceKeys = setOf("name namespace kind secretName valuesKey topologyKey path mountPath storageClass storageClassName size resourcesPreset")
	commandKeys   = setOf("command args extraArgs")

	passwordWords   = setOf("password passwords passwd pass pwd passphrase pin psk token apikey")
	credentialWords = setOf("secret secrets tokens credential credentials creds key keys kubeconfig dsn salt cookie webhook license " +
		"authorization htpasswd dockerconfigjson")
	credentialPhrases = []string{"password", "userdata", "networkdata", "cloudinit", "privatekey", "secretkey", "accesskey", "userkey",
		"connectionstring", "webhookurl"}
	// qualifiers follow a credential's word without changing what it is.
	qualifiers = setOf("base64 b64 data value hash string pem json")
)

// lastWord is "key" for apiKey, API_KEY, tls.key and apiKeyBase64.
func lastWord(key string) string {
	for {
		key = strings.TrimRight(key, "-_./ ")
		start := strings.LastIndexAny(key, "-_./ ") + 1
		for i := len(key) - 1; i > start; i-- {
			if unicode.IsUpper(rune(key[i])) && (unicode.IsLower(rune(key[i-1])) || (i+1 < len(key) && unicode.IsLower(rune(key[i+1])))) {
				start = i
			}
		}
		word := strings.ToLower(key[start:])
		if !qualifiers[word] || start == 0 {
			return word
		}
		key = key[:start]
	}
}

func isPassword(key string) bool { return passwordWords[lastWord(key)] }

var separators = strings.NewReplacer("-", "", "_", "", ".", "")

func isCredential(key string) bool {
	if word := lastWord(key); passwordWords[word] || credentialWords[word] {
		return true
	}
	joined := separators.Replace(strings.ToLower(key))
	return slices.ContainsFunc(credentialPhrases, func(phrase string) bool { return strings.Contains(joined, phrase) })
}

func isEnvironment(key string) bool {
	word := lastWord(key)
	return word == "env" || word == "envs" || word == "environment" || word == "vars" || key == "httpHeaders"
}

// isReference says whether a field called key selects an entry of a Secret or a ConfigMap.
func isReference(parent fields, key string) bool {
	if key != "key" {
		return false
	}
	for sibling := range parent {
		if sibling != "key" && sibling != "name" && sibling != "path" && sibling != "optional" && sibling != "mode" {
			return false
		}
	}
	text, _ := parent[key].(string)
	return len(parent) > 1 && len(text) < shortestKeyMaterial
}

// shortestKeyMaterial tells a key's name from a key, beside a name.
const shortestKeyMaterial = 32

// namesCredential says whether a {name, value} pair is one.
func namesCredential(pair fields) bool {
	name, _ := pair["name"].(string)
	return isCredential(name)
}

// Of a match of an unmistakable pattern, all but its groups is a credential.
var (
	unmistakable = []*regexp.Regexp{
		regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+(@)`),
		regexp.MustCompile(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$)`),
		regexp.MustCompile(`()eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+`),
		regexp.MustCompile(`(?i)(bearer )[\w.~+/=-]{16,}`),
		regexp.MustCompile(`(?i)((?:password|passwd|pwd|token|secret|key|signature)=)[^\s&;,]+`),
	}
	// setting is a line of a configuration file. In prose it is too often a sentence to be masked.
	setting = regexp.MustCompile(`(?i)(password|passwd|token|secret|api_?key)["']?\s*[:=]\s*\S|requirepass|identified by|LS0tLS1CRUdJT`)
)

// plain skips the patterns for the names, quantities and images that most strings are.
func plain(text string) bool {
	return len(text) < shortestKeyMaterial && !strings.ContainsAny(text, " :=")
}

func holdsCredential(text string) bool {
	return !plain(text) && (setting.MatchString(text) || maskCredentials(text) != text)
}

func maskCredentials(text string) string {
	if plain(text) {
		return text
	}
	for _, pattern := range unmistakable {
		text = pattern.ReplaceAllString(text, "${1}"+Redacted+"${2}")
	}
	return text
}
