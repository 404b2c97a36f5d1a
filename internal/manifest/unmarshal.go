package manifest

import (
	"bytes"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// longExponent is the number of digits from which an exponent is refused. A quantity such as
// 1e-99999999 takes minutes to parse or to compare, and nothing can interrupt that.
const longExponent = 4

func unmarshal[T any](data []byte) (*T, error) {
	if err := CheckExponents[T](data); err != nil {
		return nil, err
	}
	typed := new(T)
	return typed, kjson.Unmarshal(data, typed)
}

// CheckExponents fails if decoding data into a T would parse a quantity with a long exponent. Text such
// as a hash may look like one, so it decodes a copy with all of those spoilt, which only a number minds.
func CheckExponents[T any](data []byte) error {
	if spoilt := spoilLongExponents(data); spoilt != nil {
		return kjson.Unmarshal(spoilt, new(T))
	}
	return nil
}

// spoilLongExponents returns nil for data without any.
func spoilLongExponents(data []byte) (spoilt []byte) {
	isDigit := func(at int) bool { return at < len(data) && data[at]-'0' <= 9 }
	for at := 1; at < len(data)-longExponent; at++ {
		if data[at]|0x20 != 'e' {
			continue
		}
		digits := at + 1
		if data[digits] == '-' || data[digits] == '+' {
			digits++
		}
		end := digits
		for isDigit(end) {
			end++
		}
		if end-digits < longExponent || (end < len(data) && isWordByte(data[end])) {
			continue
		}
		start := at
		for start > 0 && (isDigit(start-1) || data[start-1] == '.') {
			start--
		}
		if start == 0 || (!isWordByte(data[start-1]) && data[start-1] != '\\') {
			if spoilt == nil {
				spoilt = bytes.Clone(data)
			}
			spoilt[at] = 'x'
		}
	}
	return spoilt
}

func isWordByte(b byte) bool { return (b|0x20)-'a' <= 'z'-'a' || strings.IndexByte("_/=", b) >= 0 }
