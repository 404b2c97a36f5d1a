package footprint

import (
	"regexp"
	"strings"

	"github.com/headroom-k8s/headroom/internal/quantity"
)

const leastMemoryLimit = 1 << 20

var amountPattern = regexp.MustCompile(`^([0-9]+(?:[.,][0-9]+)?)\s*([A-Za-z]*)$`)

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

// Misspelling says what is wrong with a quantity as typed, or returns nil. Only Value, Problem,
// Meant and Fault are set. memoryLimit also refuses amounts above 0 and under 1Mi.
func Misspelling(value string, memoryLimit bool) *Invalid {
	amount, ok := quantity.Parse(value)
	switch {
	case !ok && quantity.CheckRange(value) != nil:
		return &Invalid{Value: shorten(value), Problem: "is out of range for a quantity", Fault: BadQuantity}
	case !ok:
		return &Invalid{Value: shorten(value), Problem: "is not a quantity", Meant: quantityMeant(value), Fault: BadQuantity}
	case memoryLimit && amount.Sign() > 0 && amount.CmpInt64(leastMemoryLimit) < 0:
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
	if _, valid := quantity.Parse(number + unit); valid {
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
	amount, parsed := quantity.Parse(number)
	switch {
	case !ok || !parsed:
		return ""
	case unit == "" && amount.CmpInt64(mostBareGibibytes) < 0, amount.CmpInt64(1) < 0:
		return number + "Gi"
	}
	return number + "Mi"
}
