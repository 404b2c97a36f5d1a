package engine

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

// deterministicFuncs replaces the functions that are slow on purpose or differ from call to call. Their
// results have the right shape and are never installed.
func (e *Executor) deterministicFuncs() template.FuncMap {
	from := func(alphabet string) func(int) string {
		return func(length int) string { return e.randomText(alphabet, length) }
	}
	return template.FuncMap{
		"randAlphaNum": from(digits + letters), "randAlpha": from(letters), "randNumeric": from(digits), "randAscii": from(printable),
		"randBytes": func(count int) string { return base64.StdEncoding.EncodeToString(e.randomBytes(count)) },
		"randInt":   func(low, high int) int { return low + e.random.IntN(high-low) },
		"uuidv4":    e.uuid,
		"shuffle":   e.shuffle,
		"keys":      sortedKeys,
		"values":    sortedValues,
		"now":       func() time.Time { return time.Now().UTC().Truncate(24 * time.Hour) },

		"bcrypt": bcrypt, "htpasswd": htpasswd, "derivePassword": derivePassword, "encryptAES": e.encryptAES,

		"genPrivateKey":            e.privateKey,
		"buildCustomCert":          customCertificate,
		"genCA":                    func(string, int) certificate { return e.certificate("") },
		"genCAWithKey":             func(_ string, _ int, key string) certificate { return e.certificate(key) },
		"genSelfSignedCert":        func(string, []any, []any, int) certificate { return e.certificate("") },
		"genSelfSignedCertWithKey": func(_ string, _, _ []any, _ int, key string) certificate { return e.certificate(key) },
		"genSignedCert":            func(string, []any, []any, int, certificate) certificate { return e.certificate("") },
		"genSignedCertWithKey":     func(_ string, _, _ []any, _ int, _ certificate, key string) certificate { return e.certificate(key) },
	}
}

func (e *Executor) randomBytes(count int) []byte {
	e.reserve(float64(count))
	data := make([]byte, count)
	_, _ = e.random.source.Read(data)
	return data
}

func (e *Executor) randomText(alphabet string, length int) string {
	return spell(e.randomBytes(max(length, 0)), alphabet)
}

func spell(data []byte, alphabet string) string {
	for i, b := range data {
		data[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(data)
}

func (e *Executor) uuid() string {
	b := e.randomBytes(16)
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (e *Executor) shuffle(s string) string {
	runes := []rune(s)
	e.random.Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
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

// scramble returns a hash of input, written as length characters of alphabet. length is at most 64.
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
func (e *Executor) encryptAES(password, plain string) (string, error) {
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
	data := slices.Concat(e.randomBytes(aes.BlockSize), []byte(plain), bytes.Repeat([]byte{byte(padding)}, padding))
	cipher.NewCBCEncrypter(block, data[:aes.BlockSize]).CryptBlocks(data[aes.BlockSize:], data[aes.BlockSize:])
	return base64.StdEncoding.EncodeToString(data), nil
}

func (e *Executor) pem(label string) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: e.randomBytes(96)}))
}

func (e *Executor) privateKey(kind string) string {
	prefix, ok := map[string]string{"": "RSA ", "rsa": "RSA ", "dsa": "DSA ", "ecdsa": "EC ", "ed25519": ""}[kind]
	if !ok {
		return "Unknown type " + kind
	}
	return e.pem(prefix + "PRIVATE KEY")
}

func (e *Executor) certificate(key string) certificate {
	if key == "" {
		key = e.privateKey("rsa")
	}
	return certificate{Cert: e.pem("CERTIFICATE"), Key: key}
}

// customCertificate replaces buildCustomCert. It does not parse its arguments, since they may be fakes from this file.
func customCertificate(cert, key string) (certificate, error) {
	certPEM, certErr := base64.StdEncoding.DecodeString(cert)
	keyPEM, keyErr := base64.StdEncoding.DecodeString(key)
	if certErr != nil || keyErr != nil {
		return certificate{}, errors.New("the certificate and its key must be base64")
	}
	return certificate{Cert: string(certPEM), Key: string(keyPEM)}, nil
}
