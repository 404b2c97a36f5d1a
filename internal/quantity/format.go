package quantity

import (
	"math/big"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// shortDigits is the longest number that is still read at a glance.
const shortDigits = 4

var (
	binarySuffixes  = []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
	decimalSuffixes = []string{"", "k", "M", "G", "T", "P", "E"}
)

// Format writes an amount of a resource, or of a quota key, as a valid quantity: 12.3Gi, 1315Mi, 250m.
// An amount with no short exact spelling is rounded down, so what is available is never overstated.
func Format(name corev1.ResourceName, q resource.Quantity) string { return format(name, q, false) }

// FormatUp is Format for an amount that is needed: it rounds up, so a need never reads the same as
// an available amount that it exceeds.
func FormatUp(name corev1.ResourceName, q resource.Quantity) string { return format(name, q, true) }

// Exact writes an amount without rounding, in the unit that suits its resource.
func Exact(name corev1.ResourceName, q resource.Quantity) string {
	if !IsBytes(name) {
		return plain(q)
	}
	best := inFormat(q, resource.BinarySI)
	if decimal := inFormat(q, resource.DecimalSI); len(decimal) < len(best) {
		return decimal
	}
	return best
}

// IsBytes says whether a resource, or a quota key, is measured in bytes.
func IsBytes(name corev1.ResourceName) bool {
	base := string(name)
	if strings.HasSuffix(base, ".storageclass.storage.k8s.io/requests.storage") {
		return true
	}
	base = strings.TrimPrefix(strings.TrimPrefix(base, "requests."), "limits.")
	return base == "memory" || base == "storage" || base == "ephemeral-storage" ||
		strings.HasPrefix(base, corev1.ResourceHugePagesPrefix)
}

func format(name corev1.ResourceName, q resource.Quantity, up bool) string {
	if q.Sign() < 0 {
		q = q.DeepCopy()
		q.Neg()
		return "-" + format(name, q, !up)
	}
	if !IsBytes(name) {
		return plain(q)
	}
	amount := exactly(q)
	if !amount.IsInt() && amount.Cmp(big.NewRat(1, 1)) < 0 {
		return plain(q)
	}
	scaled, suffix := largestUnit(amount, 1024, binarySuffixes)
	if new(big.Rat).Mul(scaled, big.NewRat(2, 1)).IsInt() {
		return decimals(scaled, 1, up) + suffix
	}
	if whole, ok := shortWhole(amount, 1024, binarySuffixes); ok {
		return whole
	}
	if whole, ok := shortWhole(amount, 1000, decimalSuffixes); ok {
		return whole
	}
	if scaled.Cmp(big.NewRat(10, 1)) < 0 {
		return decimals(scaled, 2, up) + suffix
	}
	return decimals(scaled, 1, up) + suffix
}

// plain writes cores and counts exactly: 250m, 1.5, 1000.
func plain(q resource.Quantity) string {
	amount := exactly(q)
	if amount.Sign() > 0 && amount.Cmp(big.NewRat(1, 1)) < 0 {
		return inFormat(q, resource.DecimalSI)
	}
	return trimZeros(amount.FloatString(9))
}

func inFormat(q resource.Quantity, format resource.Format) string {
	q = q.DeepCopy()
	return resource.NewDecimalQuantity(*q.AsDec(), format).String()
}

func exactly(q resource.Quantity) *big.Rat {
	if whole, ok := q.AsInt64(); ok {
		return big.NewRat(whole, 1)
	}
	q = q.DeepCopy()
	amount, _ := new(big.Rat).SetString(q.AsDec().String())
	return amount
}

func largestUnit(amount *big.Rat, step int64, suffixes []string) (*big.Rat, string) {
	scaled, unit, i := new(big.Rat).Set(amount), big.NewRat(step, 1), 0
	for ; i < len(suffixes)-1 && scaled.Cmp(unit) >= 0; i++ {
		scaled.Quo(scaled, unit)
	}
	return scaled, suffixes[i]
}

// shortWhole finds a spelling such as 1315Mi.
func shortWhole(amount *big.Rat, step int64, suffixes []string) (string, bool) {
	scaled, best := new(big.Rat).Set(amount), ""
	for _, suffix := range suffixes {
		if !scaled.IsInt() {
			break
		}
		if digits := scaled.Num().String(); len(digits) <= shortDigits {
			best = digits + suffix
		}
		scaled.Quo(scaled, big.NewRat(step, 1))
	}
	return best, best != ""
}

func decimals(amount *big.Rat, places int, up bool) string {
	shift := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)
	whole, rest := new(big.Int).QuoRem(new(big.Int).Mul(amount.Num(), shift), amount.Denom(), new(big.Int))
	if up && rest.Sign() > 0 {
		whole.Add(whole, big.NewInt(1))
	}
	return trimZeros(new(big.Rat).SetFrac(whole, shift).FloatString(places))
}

func trimZeros(number string) string {
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}
