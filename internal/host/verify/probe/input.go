package probe

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/chromedp/cdproto/input"
)

// maxTyped is how much of a value is typed key by key. What comes before is pasted.
const maxTyped = 40

type key struct {
	name, text string
	code       int64 // the Windows key code, which Chromium uses on every system
}

var namedKeys = []key{
	{"Backspace", "", 8}, {"Tab", "", 9}, {"Enter", "\r", 13}, {"Escape", "", 27}, {"Space", " ", 32},
	{"PageUp", "", 33}, {"PageDown", "", 34}, {"End", "", 35}, {"Home", "", 36},
	{"ArrowLeft", "", 37}, {"ArrowUp", "", 38}, {"ArrowRight", "", 39}, {"ArrowDown", "", 40}, {"Delete", "", 46},
}

func characterKey(r rune) key {
	k := key{name: string(r), text: string(r)}
	if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == ' ') {
		k.code = int64(unicode.ToUpper(r))
	}
	return k
}

func (t *tab) click(ctx context.Context, x, y float64) error {
	for _, params := range []input.DispatchMouseEventParams{
		{Type: "mouseMoved", X: x, Y: y},
		{Type: "mousePressed", X: x, Y: y, Button: "left", Buttons: 1, ClickCount: 1},
		{Type: "mouseReleased", X: x, Y: y, Button: "left", ClickCount: 1},
	} {
		if err := do(ctx, t.session, input.DispatchMouseEvent, params); err != nil {
			return err
		}
	}
	return nil
}

func (t *tab) press(ctx context.Context, name string) error {
	for _, k := range namedKeys {
		if strings.EqualFold(k.name, name) {
			return t.typeKey(ctx, k)
		}
	}
	if runes := []rune(name); len(runes) == 1 {
		return t.typeKey(ctx, characterKey(runes[0]))
	}
	return fmt.Errorf("%q is no key: give one character, or a name such as Enter, Tab, Escape or ArrowDown", name)
}

// write replaces the selection in the focused field.
func (t *tab) write(ctx context.Context, value string) error {
	if value == "" {
		return t.press(ctx, "Delete")
	}
	// A typed line break or tab would submit the form or leave the field.
	lastLine := []rune(value[strings.LastIndexAny(value, "\r\n\t")+1:])
	typed := string(lastLine[max(len(lastLine)-maxTyped, 0):])
	if pasted := strings.TrimSuffix(value, typed); pasted != "" {
		if err := do(ctx, t.session, input.InsertText, input.InsertTextParams{Text: pasted}); err != nil {
			return err
		}
	}
	for _, r := range typed {
		if err := t.typeKey(ctx, characterKey(r)); err != nil {
			return err
		}
	}
	return nil
}

// typeKey presses a key and releases it.
func (t *tab) typeKey(ctx context.Context, k key) error {
	down := input.DispatchKeyEventParams{Type: "keyDown", Key: k.name, Text: k.text, WindowsVirtualKeyCode: k.code}
	if len(k.name) > 1 && k.code != 0 {
		down.Code = k.name
	}
	if k.text == " " {
		down.Key = " "
	}
	if err := do(ctx, t.session, input.DispatchKeyEvent, down); err != nil {
		return err
	}
	up := down
	up.Type = "keyUp"
	up.Text = ""
	return do(ctx, t.session, input.DispatchKeyEvent, up)
}
