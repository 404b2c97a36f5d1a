package manifest

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	byteOrderMark = "\uFEFF"
	// dosEndOfFile is what `copy a+b` leaves at the end of a file.
	dosEndOfFile = "\x1a"
)

// toUTF8 converts a file to UTF-8 with LF line endings, keeping the line numbers that an editor shows.
func toUTF8(data []byte) ([]byte, *Error) {
	for _, magic := range [...]string{"\x1f\x8b", "PK\x03\x04"} {
		if bytes.HasPrefix(data, []byte(magic)) {
			return nil, faultAt(0, "the file is a compressed archive, not YAML or JSON: unpack it first")
		}
	}
	var err error
	if wide := wideEncoding(data); wide != nil {
		data, err = wide.NewDecoder().Bytes(data)
	} else if !utf8.Valid(data) {
		// Assume Windows-1252, which old Windows editors write. Names and quantities are ASCII, so a
		// wrong guess cannot change a verdict.
		data, err = charmap.Windows1252.NewDecoder().Bytes(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	}
	if err != nil {
		return nil, faultAt(0, "the file is not text: %v", err)
	}
	data = bytes.TrimSuffix(bytes.TrimPrefix(data, []byte(byteOrderMark)), []byte(dosEndOfFile))
	// Concatenating files can leave a byte order mark at the start of a line, so that is removed too.
	for _, lineBreak := range [...]string{"\r\n", "\r", "\n" + byteOrderMark} {
		if bytes.Contains(data, []byte(lineBreak)) {
			data = bytes.ReplaceAll(data, []byte(lineBreak), []byte("\n"))
		}
	}
	return data, nil
}

// wideEncoding detects UTF-16 and UTF-32 by the byte order mark, or by the zero bytes of a first ASCII character.
func wideEncoding(data []byte) encoding.Encoding {
	if len(data) < 2 {
		return nil
	}
	switch start := string(data[:min(4, len(data))]); {
	case start == "\xff\xfe\x00\x00" || start[1:] == "\x00\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case start[:2] == "\x00\x00":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case start[:2] == "\xff\xfe" || start[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case start[:2] == "\xfe\xff" || start[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
