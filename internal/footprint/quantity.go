package footprint

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// Parsing takes time and memory that grow with the exponent, so both are bounded first.
	maxQuantityLength = 64
	maxExponentDigits = 2

	leastMemoryLimit = 1 << 20
)

var (
	exponentPattern = regexp.MustCompile(`^[+-]?[0-9.]*[eE][+-]?0*([0-9]+)$`)
	amountPattern   = regexp.MustCompile(`^([0-9]+(?:[.,][0-9]+)?)\s*([A-Za-z]*)$`)
)

// unitsMeant maps the units that people type, in lower case, to those of Kubernetes.
var unitsMeant = func() map[string]string {
	units := map[string]string{"": "", "b": "", "byte": "", "bytes": ""}
	for _, cores := range []string{"c", "cpu", "cpus", "vcpu", "vcpus", "core", "cores"} {
		units[cores] = ""
	}
	for _, millis := range []string{"mcpu", "mcore", "mcores", "millicore", "millicores", "millicpu"} {
		units[millis] = "m"
	}
	for _, prefix := range []string{"k", "m", "g", "t", "p"} {
		for _, rest := range []string{"", "b", "i", "ib", "ig", "igs"} {
			units[prefix+rest] = strings.ToUpper(prefix) + "i"
		}
	}
	return units
}()

// ParseQuantity is resource.ParseQuantity for text that users wrote: it ignores surrounding space, as
// the API server does, and refuses what would be slow to parse.
func ParseQuantity(value string) (resource.Quantity, bool) {
	value = strings.TrimSpace(value)
	if outOfRange(value) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(value)
	return quantity, err == nil
}

func outOfRange(value string) bool {
	if len(value) > maxQuantityLength {
		return true
	}
	if !strings.ContainsAny(value, "eE") {
		return false
	}
	match := exponentPattern.FindStringSubmatch(value)
	return match != nil && len(match[1]) > maxExponentDigits
}

// Misspelling says what is wrong with a quantity as typed, or returns nil. Only Value, Problem,
// Meant and Fault are set. memoryLimit also refuses amounts above 0 and under 1Mi.
func Misspelling(value string, memoryLimit bool) *Invalid {
	quantity, ok := ParseQuantity(value)
	switch {
	case !ok && outOfRange(strings.TrimSpace(value)):
		return &Invalid{Value: shorten(value), Problem: "is out of range for a quantity", Fault: BadQuantity}
	case !ok:
		return &Invalid{Value: shorten(value), Problem: "is not a quantity", Meant: quantityMeant(value), Fault: BadQuantity}
	case memoryLimit && quantity.Sign() > 0 && quantity.CmpInt64(leastMemoryLimit) < 0:
		problem := "is under 1Mi, too little for any container to start"
		if strings.HasSuffix(value, "m") {
			problem = "is under 1Mi: m means thousandths of a byte"
		}
		return &Invalid{Value: value, Problem: problem, Meant: memoryMeant(value), Fault: TinyMemory}
	}
	return nil
}

func splitAmount(value string) (number, unit string, ok bool) {
	match := amountPattern.FindStringSubmatch(strings.TrimSpace(value))
	if match == nil {
		return "", "", false
	}
	// A comma before three digits groups thousands; any other is a decimal comma.
	if whole, rest, comma := strings.Cut(match[1], ","); comma && len(rest) == 3 {
		return whole + rest, match[2], true
	}
	return strings.Replace(match[1], ",", ".", 1), match[2], true
}

func quantityMeant(value string) string {
	number, unit, ok := splitAmount(value)
	if !ok {
		return ""
	}
	if _, valid := ParseQuantity(number + unit); valid {
		return number + unit
	}
	if meant, known := unitsMeant[strings.ToLower(unit)]; known {
		return number + meant
	}
	return ""
}

// memoryMeant reads 128m and 512 as mebibytes, and a small bare number such as 2 as gibibytes.
func memoryMeant(value string) string {
	const mostBareGibibytes = 64
	number, unit, ok := splitAmount(value)
	amount, parsed := ParseQuantity(number)
	switch {
	case !ok || !parsed:
		return ""
	case unit == "" && amount.CmpInt64(mostBareGibibytes) < 0, amount.CmpInt64(1) < 0:
		return number + "Gi"
	}
	return number + "Mi"
}
