package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Tab is one page, worked by keyboard and mouse as a person would.
type Tab struct {
	t       testing.TB
	browser *Browser
	session string
}

// Open shows an address until the test ends, which fails if the page threw or broke its content policy.
func (b *Browser) Open(t testing.TB, address string) *Tab {
	t.Helper()
	target := call[struct{ TargetID string }](t, b, "", "Target.createTarget", params{"url": "about:blank"})
	attached := call[struct{ SessionID string }](t, b, "", "Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true})
	tab := &Tab{t: t, browser: b, session: attached.SessionID}
	t.Cleanup(func() {
		call[struct{}](t, b, "", "Target.closeTarget", params{"targetId": target.TargetID})
		for _, complaint := range b.complaints {
			t.Errorf("the browser complained: %s", complaint)
		}
		b.complaints = nil
	})
	tab.do("Runtime.enable", params{})
	tab.do("Log.enable", params{})
	tab.do("Emulation.setFocusEmulationEnabled", params{"enabled": true})
	tab.Resize(1280, 860)
	tab.do("Page.navigate", params{"url": address})
	return tab
}

func (tab *Tab) do(method string, arguments params) {
	tab.t.Helper()
	call[struct{}](tab.t, tab.browser, tab.session, method, arguments)
}

// Resize sets the size of the window.
func (tab *Tab) Resize(width, height int) {
	tab.do("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// Eval returns the value of a JavaScript expression as a string, or what it threw.
func (tab *Tab) Eval(expression string) string {
	tab.t.Helper()
	type evaluation struct {
		Result struct{ Value, Description string }
	}
	result := call[evaluation](tab.t, tab.browser, tab.session, "Runtime.evaluate", params{"expression": "String(" + expression + ")"}).Result
	return result.Value + result.Description
}

// Await waits until the value of an expression contains want.
func (tab *Tab) Await(expression, want string) {
	tab.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(30 * time.Millisecond) {
		got := tab.Eval(expression)
		if strings.Contains(got, want) {
			return
		}
		if time.Now().After(deadline) {
			tab.t.Fatalf("%s is %q, want %q in it. The page reads:\n%s", expression, got, want, tab.Eval("document.body.innerText"))
		}
	}
}

// See waits until the elements that a selector matches show each text.
func (tab *Tab) See(selector string, texts ...string) {
	tab.t.Helper()
	for _, text := range texts {
		tab.Await(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.innerText).join(' | ')", selector), text)
	}
}

// Click presses the mouse in the middle of an element.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.Await(fmt.Sprintf("!!document.querySelector(%q)", selector), "true")
	middle := tab.Eval(fmt.Sprintf(`(e => { e.scrollIntoView({block: "center"}); const r = e.getBoundingClientRect();
		return (r.x + r.width / 2) + " " + (r.y + r.height / 2) })(document.querySelector(%q))`, selector))
	var x, y float64
	_, err := fmt.Sscan(middle, &x, &y)
	must(tab.t, err)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		tab.do("Input.dispatchMouseEvent", params{"type": event, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

// Press types keys: characters, Enter, Escape or Tab.
func (tab *Tab) Press(keys ...string) {
	for _, key := range keys {
		code, named := map[string]int{"Tab": 9, "Enter": 13, "Escape": 27}[key]
		text := key
		if named {
			text = string(rune(code))
		}
		for _, event := range []string{"keyDown", "keyUp"} {
			tab.do("Input.dispatchKeyEvent", params{"type": event, "key": key, "text": text, "windowsVirtualKeyCode": code})
		}
	}
}

// Fill replaces the content of a field.
func (tab *Tab) Fill(selector, text string) {
	tab.t.Helper()
	tab.Click(selector)
	tab.Eval("document.activeElement.select()")
	tab.do("Input.insertText", params{"text": text})
}

// Screenshot saves the whole page as name.png in $SCREENSHOTS, if that is set.
func (tab *Tab) Screenshot(name string) {
	tab.t.Helper()
	folder := os.Getenv("SCREENSHOTS")
	if folder == "" {
		return
	}
	tab.Await("document.getAnimations().length", "0")
	image := call[struct{ Data []byte }](tab.t, tab.browser, tab.session, "Page.captureScreenshot", params{"captureBeyondViewport": true})
	must(tab.t, os.WriteFile(filepath.Join(folder, name+".png"), image.Data, 0o600))
}
