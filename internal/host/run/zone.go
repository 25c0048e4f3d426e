package run

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// hostZone returns this machine's time zone, so that the box's dates are the user's.
func hostZone() link.Zone {
	const local = "/etc/localtime"
	name, isSet := os.LookupEnv("TZ")
	file := cmp.Or(strings.TrimPrefix(name, ":"), local)
	if isSet && name == "" {
		return link.Zone{}
	}
	if !filepath.IsAbs(file) {
		data, _ := os.ReadFile(filepath.Join("/usr/share/zoneinfo", file)) // none for a rule such as EST5EDT,M3.2.0,M11.1.0
		return link.Zone{Name: file, Data: data}
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return link.Zone{}
	}
	target, _ := os.Readlink(file)
	if _, name, found := strings.Cut(cmp.Or(target, file), "zoneinfo/"); found {
		return link.Zone{Name: name, Data: data}
	}
	return link.Zone{Name: "Host", Data: data}
}
