# shellcheck shell=sh source-path=SCRIPTDIR
# jvm.sh [DISTRIBUTION FOLDER]
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh

# Java 8 is at the top of its folder, and later ones are in lib/jvm.
for java in /opt/java /opt/gradle-java; do
	[ ! -d $java ] || [ -e $java/lib/jvm ] || ln -s .. $java/lib/jvm
done

# Gradle looks for toolchains here.
if [ -d /opt/gradle-java ]; then
	mkdir -p /usr/lib/jvm
	ln -s /opt/gradle-java/lib/jvm /usr/lib/jvm/gradle-java
fi

# Gradle's wrapper takes the image's Gradle for its finished download.
if [ $# -gt 0 ] && has gradle; then
	download=/opt/ralph-box/seed/.gradle/wrapper/dists/$1/$2
	mkdir -p "$download"
	ln -s "$(dirname "$(dirname "$(readlink -f "$(command -v gradle)")")")" "$download/gradle"
	touch "$download/$1.zip.ok"
fi
