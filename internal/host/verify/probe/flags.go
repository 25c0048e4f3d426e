package probe

import "path/filepath"

// Flags are the arguments for a headless Chromium whose only route is proxy. It writes
// its debugging port to the first line of DevToolsActivePort in profileDir, and needs
// a temporary folder that it can write to.
func Flags(proxy, profileDir string) []string {
	return []string{
		"--headless",
		"--user-data-dir=" + profileDir,
		"--remote-debugging-port=0",
		"--remote-allow-origins=" + debuggerOrigin,

		"--proxy-server=" + proxy,
		"--proxy-bypass-list=<-loopback>", // takes away the exception for loopback
		"--disable-quic",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",

		// The box is the sandbox: Chromium's own needs privileges that a box does not have.
		"--no-sandbox",
		"--disable-gpu",
		"--disable-dev-shm-usage",
		// Without a folder for its dumps, it does not start where HOME is read-only.
		"--breakpad-dump-location=" + filepath.Join(profileDir, "crashes"),

		"--no-first-run",
		"--disable-background-networking",
		"--disable-component-update",
		"--disable-default-apps",
		"--disable-extensions",
		"--disable-sync",
		"--disable-features=AutofillServerCommunication,BackForwardCache,HttpsUpgrades,MediaRouter," +
			"NetworkTimeServiceQuerying,OptimizationHints,Translate," +
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup", // two more renderers for every visit
		"--password-store=basic",
		"--mute-audio",
		"--hide-scrollbars",
		"--lang=en-US",
		blankPage,
	}
}
