package snapshot

import (
	"regexp"
	"slices"
	"strings"
)

// A place is where in an object a value stands.
type place struct {
	// key is that of the value, or of the list that holds it.
	key string
	// sensitive is set below a credential's key, an environment or a command line, where even a name or a small
	// number may be a password. It only narrows what is kept: nothing relies on it to find a credential.
	sensitive bool
	// resourceList is set for an entry of limits, requests or a quota.
	resourceList bool
	// reported is set in a status or an event, where text is a message.
	reported bool
}

var (
	sensitiveEndings = []string{"pass", "password", "passwd", "passphrase", "pwd", "pin", "token", "secret", "credential", "auth",
		"apikey", "accesskey", "secretkey", "privatekey", "env", "envvar", "environment", "command", "arg", "flag", "header"}
	resourceListKeys = setOf("limits requests hard used capacity allocatable overhead resourceQuotas")
	amountWords      = setOf("cpu cpus cores sockets memory storage size replicas count instances shards pods port ports seconds bytes " +
		"generation revision limit quota capacity priority weight")
	// vagueKeys hold a harmless number in some type or chart, and may hold anything in the next.
	vagueKeys = setOf("value code key id")
	// classKeys name something that a check looks for, and reports by name when it is missing.
	classKeys = setOf("storageClass storageClassName priorityClassName runtimeClassName schedulerName schedulingClass instanceType instanceProfile topologyKey")

	amount = regexp.MustCompile(`^-?\d{1,19}(\.\d{1,9})?(e\d{1,2})? ?([kKmMgGtTpPE][iI]?[bB]?|[nu%])?$`)
	// plainAmount is too short, or too plainly a size, a duration or a time, to be a credential under any key.
	plainAmount = regexp.MustCompile(`^(-?\d{1,3}(\.\d{1,3})?|\d{1,7}(\.\d{1,3})?[KMGTPE]i|\d{1,5}([kmMGT%]|[kKMGT]B)|(\d{1,4}(\.\d{1,9})?(h|m|s|ms|d))+|` +
		`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d))$`)
	versionNumber = regexp.MustCompile(`^v?\d{1,4}(\.\d{1,4}){0,3}$`)
	labelText     = regexp.MustCompile(`^([a-z0-9.-]{1,253}/)?[\w.-]{0,63}$`)
)

func isSensitive(key string) bool {
	key = strings.TrimSuffix(strings.ToLower(strings.Join(strings.FieldsFunc(key, isSeparator), "")), "s")
	return slices.ContainsFunc(sensitiveEndings, func(ending string) bool { return strings.HasSuffix(key, strings.TrimSuffix(ending, "s")) })
}

func (p place) child(key string) place {
	return place{key: key, sensitive: p.sensitive || isSensitive(key), resourceList: resourceListKeys[p.key], reported: p.reported}
}

// lastWord is "memory" for maxMemory, MAX_MEMORY and limits.memory.
func (p place) lastWord() string {
	parts := camelCaseParts(p.key[strings.LastIndexAny(p.key, "-_./")+1:])
	return strings.ToLower(parts[len(parts)-1])
}

// keeps says whether a whole value, text or number, is known to be harmless at its place.
func (v *vocabulary) keeps(value string, at place) bool {
	switch {
	case value == "", value == "true", value == "false", v.defaults[[2]string{at.key, value}]:
		return true
	case amount.MatchString(value) && v.holdsAmount(at):
		return true
	case at.sensitive:
		return false
	case classKeys[at.key]:
		return labelText.MatchString(value)
	case at.lastWord() == "version" || at.lastWord() == "tag":
		return v.texts[value] || versionNumber.MatchString(value)
	}
	return v.texts[value] || plainAmount.MatchString(value)
}

func (v *vocabulary) holdsAmount(at place) bool {
	if at.resourceList {
		return !isSensitive(at.key) || strings.Contains(at.key, "/")
	}
	return amountWords[at.lastWord()] || (v.numericKeys[at.key] && !vagueKeys[at.key] && !at.sensitive)
}

// mostDigits lets a port through in a message, and no longer number, however it is grouped.
const mostDigits = 5

// knowsWords says whether a key, or a part of a message, is made of known words and a few digits.
func (v *vocabulary) knowsWords(text string) bool {
	if v.texts[text] {
		return true
	}
	digits := 0
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		if strings.Trim(word, "0123456789") == "" {
			digits += len(word)
		} else if !v.knowsWord(word) {
			return false
		}
	}
	return digits <= mostDigits
}

func (v *vocabulary) knowsWord(word string) bool {
	// Random text falls into parts of one or two letters, most of which are some word.
	unknown := func(part string) bool { return len(part) < 3 || !v.words[strings.ToLower(part)] }
	return v.words[strings.ToLower(word)] || !slices.ContainsFunc(camelCaseParts(word), unknown)
}
