package release

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestNotations(t *testing.T) {
	for text, want := range map[string]string{
		"22":                ">=22,<23",
		"v22.1.0":           ">=22.1.0,<22.1.1",
		"18.x":              ">=18,<19",
		"*":                 ">=0",
		">= 18 < 21":        ">=18,<21",
		">=18<21":           ">=18,<21",
		">=14.0.0-0":        ">=14.0.0",
		"^18.18 || >=21":    ">=21 >=18.18,<19",
		"18 - 20":           ">=18,<21",
		"~20.9.1":           ">=20.9.1,<20.10",
		"^0.5.1":            ">=0.5.1,<0.6",
		">18":               ">=19",
		">=3.9,<4":          ">=3.9,<4",
		"==3.11.*":          ">=3.11,<3.12",
		"~=3.9":             ">=3.9,<4",
		"~=3.9.2":           ">=3.9.2,<3.10",
		">=2.7, !=3.0.*":    ">=3.1 >=2.7,<3.0",
		"3.14.0rc1":         ">=3.14.0,<3.14.1",
		"~> 3.1":            ">=3.1,<4",
		"3.2.2p53":          ">=3.2.2,<3.2.3",
		"^7.4|^8.0":         ">=8.0,<9 >=7.4,<8",
		"21.0.2+13.0.LTS":   ">=21.0.2,<21.0.3",
		"":                  "",
		">=20 <18":          "",
		"nightly":           "",
		"20 $(evil)":        "",
		"--mirror=evil":     "",
		"3.12/envs/project": "",
	} {
		r, ok := Parse(text)
		Equal(t, text+" is a range", ok, want != "")
		Equal(t, text, strings.Join(r.Choices(nil, ""), " "), want)
	}
}

func TestTheNearestPreferredSeriesComesFirst(t *testing.T) {
	for text, want := range map[string]string{
		">=18":       ">=24,<25",
		"^20 || ^24": ">=24,<25",
		">=24.3":     ">=24.3,<25 >=26,<27 >=24.3",
		"<24":        ">=22,<23 >=20,<21 <24",
		"21":         ">=21,<22",
		"20.11.1":    ">=20.11.1,<20.11.2",
	} {
		r, _ := Parse(text)
		Equal(t, text, strings.Join(r.Choices([]string{"24", "22", "20", "26"}, "24"), " "), want)
	}
}

func TestHas(t *testing.T) {
	r, _ := Parse("^3.9, !=3.10.*")
	for release, want := range map[string]bool{
		"3.9.0": true, "3.10.4": false, "3.13.1": true, "4.0": false, "": false,
	} {
		Equal(t, release, r.Has(release), want)
	}
}
