package text

import (
	"fmt"
	"strings"
	"time"
)

// Indent puts prefix before every line, so that quoted text cannot pose as
// the structure around it.
func Indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n"+prefix)
}

// Code returns s as a Markdown code span on one line, so that nothing in it is read as markup.
func Code(s string) string {
	line := Line(s, 1000)
	if line == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(line, "`", "'") + "`"
}

// List joins the first few items with commas and counts the rest.
func List(items []string) string {
	const shown = 8
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

// Count puts a number before a noun, as in "1 feature" and "2 features".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration formats d as 0.3s, 1m30s or 2h.
func Duration(d time.Duration) string {
	if d < time.Minute {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Seconds()), ".0") + "s"
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.Round(time.Second).String())
}

// Dollars formats a sum to the cent. A sum below one cent gets four decimals, so that it does not show as zero.
func Dollars(sum float64) string {
	if sum > 0 && sum < 0.01 {
		return fmt.Sprintf("$%.4f", sum)
	}
	return fmt.Sprintf("$%.2f", sum)
}
