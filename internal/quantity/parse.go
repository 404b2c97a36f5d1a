// Package quantity parses the quantities that come from outside, and writes amounts as people read them.
package quantity

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// MaxLength is the most characters that a quantity may have.
const MaxLength = 64

// A quantity such as 1e-99999999 takes minutes to parse or to compare, and nothing can interrupt that.
var longExponent = regexp.MustCompile(`^[+-]?[0-9.]*[eE][+-]?0*[1-9][0-9]{2,}$`)

// Parse is resource.ParseQuantity for untrusted text. It ignores surrounding space, as the API server
// does, and refuses what CheckRange refuses.
func Parse(text string) (resource.Quantity, bool) {
	if CheckRange(text) != nil {
		return resource.Quantity{}, false
	}
	amount, err := resource.ParseQuantity(strings.TrimSpace(text))
	return amount, err == nil
}

// CheckRange refuses text that would be slow to parse: it is longer than MaxLength, or its exponent
// is beyond ±99.
func CheckRange(text string) error {
	switch text = strings.TrimSpace(text); {
	case len(text) > MaxLength:
		return errors.New("a quantity has too many characters")
	case strings.ContainsAny(text, "eE") && longExponent.MatchString(text):
		return errors.New("a quantity's exponent is out of range")
	}
	return nil
}

// CheckJSON applies CheckRange to every quantity that decoding data into a T would parse. It matches
// field names case-insensitively and continues after type errors, so it sees every quantity that any
// later decoder could. Other errors are left to that decoder.
func CheckJSON[T any](data []byte) (err error) {
	if !hasNumberOutOfRange(data) {
		return nil
	}
	check := json.UnmarshalFunc(func(value []byte, _ *resource.Quantity) error {
		if err == nil {
			err = CheckRange(string(bytes.Trim(value, `"`)))
		}
		return nil
	})
	_ = json.Unmarshal(data, new(T), jsonv1.DefaultOptionsV1(), json.WithUnmarshalers(check))
	return err
}

// hasNumberOutOfRange is a quick scan that lets most objects skip the extra decoding. It may have false
// positives, but it finds every valid quantity that is out of range.
func hasNumberOutOfRange(data []byte) bool {
	const shortest, suffix = len("e100"), len("Ki")
	isNumeric := func(b byte) bool { return b-'0' <= 9 || b == '.' || b == '+' || b == '-' || b|0x20 == 'e' }
	isLetter := func(b byte) bool { return b|0x20-'a' <= 'z'-'a' }
	for start, end := 0, 0; end < len(data); start, end = end+1, end+1 {
		for end < len(data) && isNumeric(data[end]) {
			end++
		}
		if end-start < shortest || (start > 0 && isLetter(data[start-1])) {
			continue
		}
		if end-start > MaxLength-suffix || CheckRange(string(data[start:end])) != nil {
			return true
		}
	}
	return false
}
