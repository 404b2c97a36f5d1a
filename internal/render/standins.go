package render

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template"
	"time"
)

const (
	digits    = "0123456789"
	letters   = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	printable = digits + letters + " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// randomness is a sequence that depends only on the release and on the calls made so far.
type randomness struct {
	source rand.ChaCha8
	*rand.Rand
}

func (r *randomness) reset(seed string) {
	r.source.Seed(sha256.Sum256([]byte(seed)))
	r.Rand = rand.New(&r.source)
}

// certificate has the fields of Sprig's.
type certificate struct{ Cert, Key string }

// standIns replaces the functions that are slow on purpose or differ from call to call. Their
// results have the right shape and are never installed.
func (m *machine) standIns() template.FuncMap {
	from := func(alphabet string) func(int) string {
		return func(length int) string { return m.randomText(alphabet, length) }
	}
	return template.FuncMap{
		"randAlphaNum": from(digits + letters), "randAlpha": from(letters), "randNumeric": from(digits), "randAscii": from(printable),
		"randBytes": func(count int) string { return base64.StdEncoding.EncodeToString(m.randomBytes(count)) },
		"randInt":   func(low, high int) int { return low + m.random.IntN(high-low) },
		"uuidv4":    m.uuid,
		"shuffle":   m.shuffle,
		"keys":      sortedKeys,
		"values":    sortedValues,
		"now":       func() time.Time { return time.Now().UTC().Truncate(24 * time.Hour) },

		"bcrypt": bcrypt, "htpasswd": htpasswd, "derivePassword": derivePassword, "encryptAES": m.encryptAES,

		"genPrivateKey":            m.privateKey,
		"buildCustomCert":          customCertificate,
		"genCA":                    func(string, int) certificate { return m.certificate("") },
		"genCAWithKey":             func(_ string, _ int, key string) certificate { return m.certificate(key) },
		"genSelfSignedCert":        func(string, []any, []any, int) certificate { return m.certificate("") },
		"genSelfSignedCertWithKey": func(_ string, _, _ []any, _ int, key string) certificate { return m.certificate(key) },
		"genSignedCert":            func(string, []any, []any, int, certificate) certificate { return m.certificate("") },
		"genSignedCertWithKey":     func(_ string, _, _ []any, _ int, _ certificate, key string) certificate { return m.certificate(key) },
	}
}

func (m *machine) randomBytes(count int) []byte {
	m.reserve(float64(count))
	data := make([]byte, count)
	_, _ = m.random.source.Read(data)
	return data
}

func (m *machine) randomText(alphabet string, length int) string {
	return spell(m.randomBytes(max(length, 0)), alphabet)
}

func spell(data []byte, alphabet string) string {
	for i, b := range data {
		data[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(data)
}

func (m *machine) uuid() string {
	b := m.randomBytes(16)
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (m *machine) shuffle(s string) string {
	runes := []rune(s)
	m.random.Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
	return string(runes)
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// scramble is up to 64 characters that change whenever the input does.
func scramble(input, alphabet string, length int) string {
	head := sha256.Sum256([]byte(input))
	tail := sha256.Sum256(head[:])
	return spell(append(head[:], tail[:]...)[:length], alphabet)
}

func bcrypt(password string) string { return "$2a$10$" + scramble(password, "./"+letters+digits, 53) }

func htpasswd(user, password string) string {
	if strings.Contains(user, ":") {
		return "invalid username: " + user
	}
	return user + ":" + bcrypt(password)
}

func derivePassword(counter uint32, kind, password, user, site string) string {
	length, ok := map[string]int{"maximum": 20, "long": 14, "medium": 8, "basic": 8, "short": 4, "pin": 4}[kind]
	if !ok {
		return "cannot find password template " + kind
	}
	alphabet := letters
	if kind == "pin" {
		alphabet = digits
	}
	return scramble(fmt.Sprintln(counter, password, user, site), alphabet, length)
}

// encryptAES really encrypts, so that decryptAES undoes it.
func (m *machine) encryptAES(password, plain string) (string, error) {
	if plain == "" {
		return "", nil
	}
	key := make([]byte, 32)
	copy(key, password)
	block, err := aes.NewCipher(key)
	if err != nil {
		return "", err
	}
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	data := slices.Concat(m.randomBytes(aes.BlockSize), []byte(plain), bytes.Repeat([]byte{byte(padding)}, padding))
	cipher.NewCBCEncrypter(block, data[:aes.BlockSize]).CryptBlocks(data[aes.BlockSize:], data[aes.BlockSize:])
	return base64.StdEncoding.EncodeToString(data), nil
}

func (m *machine) pem(label string) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: m.randomBytes(96)}))
}

func (m *machine) privateKey(kind string) string {
	prefix, ok := map[string]string{"": "RSA ", "rsa": "RSA ", "dsa": "DSA ", "ecdsa": "EC ", "ed25519": ""}[kind]
	if !ok {
		return "Unknown type " + kind
	}
	return m.pem(prefix + "PRIVATE KEY")
}

func (m *machine) certificate(key string) certificate {
	if key == "" {
		key = m.privateKey("rsa")
	}
	return certificate{Cert: m.pem("CERTIFICATE"), Key: key}
}

// customCertificate does not parse its arguments, which may be stand-ins themselves.
func customCertificate(cert, key string) (certificate, error) {
	certPEM, certErr := base64.StdEncoding.DecodeString(cert)
	keyPEM, keyErr := base64.StdEncoding.DecodeString(key)
	if certErr != nil || keyErr != nil {
		return certificate{}, errors.New("the certificate and its key must be base64")
	}
	return certificate{Cert: string(certPEM), Key: string(keyPEM)}, nil
}
