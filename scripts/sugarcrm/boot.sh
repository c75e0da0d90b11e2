#!/bin/sh
# The first process of a throw-away machine, started in fresh namespaces: boot.sh NAME PUBLIC_KEY PACKAGE_FOLDER.
# Every write goes to memory. The machine lasts until standard input closes, so it cannot outlive its provider.
set -eu
[ $$ = 1 ] || { echo 'This must be the first process of its own namespaces.' >&2; exit 1; }
name=$1 public_key=$2 packages=$3

mount -t tmpfs -o mode=755 machine /run
mkdir /run/changes /run/work /run/root
mount -t overlay -o lowerdir=/,upperdir=/run/changes,workdir=/run/work machine /run/root
cd /run/root

mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=700 root root
mount -t tmpfs -o mode=1777 tmp tmp
for folder in dev home run; do mount -t tmpfs -o mode=755 $folder $folder; done
for device in null zero full random urandom tty; do
  touch dev/$device
  mount --bind /dev/$device dev/$device
done
mkdir -m 1777 dev/shm run/lock
mkdir dev/pts run/sshd run/old root/.ssh
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr

pivot_root . run/old
umount -l /run/old

hostname "$name"
printf '127.0.0.1 localhost %s\n' "$name" > /etc/hosts

# There is no way out to a mirror, so apt finds its downloads already made.
printf 'Dir::Cache::archives "%s";\n' "$packages" > /etc/apt/apt.conf.d/zz-throw-away
# These only slow down a machine that is thrown away.
rm -f /etc/apt/apt.conf.d/20listchanges /etc/apt/apt.conf.d/20packagekit /etc/apt/apt.conf.d/99needrestart
rm -f /var/lib/man-db/auto-update
printf '%s\n' force-unsafe-io 'path-exclude=/usr/share/doc/*' > /etc/dpkg/dpkg.cfg.d/throw-away
# Installing a service does not start it: that is an operation of its own.
printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d

printf '%s\n' "$public_key" > /root/.ssh/authorized_keys
ssh-keygen -q -t ed25519 -N '' -f /run/host_key
/usr/sbin/sshd -f /dev/null -h /run/host_key -o PasswordAuthentication=no -o KbdInteractiveAuthentication=no
echo ready

# While the shell waits, it also collects the daemons that end.
exec 3<&0
cat <&3 > /dev/null &
wait $!
