"""Copy a file's owner, mode and access control list (ACL) to the file that replaces it."""

import os
import stat
import struct
import sys
from contextlib import suppress
from pathlib import Path
lazy import ctypes

_LINUX_ACL_ATTRIBUTE = "system.posix_acl_access"
_LINUX_ACL_HEADER_SIZE = 4
_LINUX_ACL_ENTRY = struct.Struct("<HHI")  # tag, permission bits, user or group id
_LINUX_ACL_USER_TAG = 0x02
_MACOS_COPY_ACL_AND_ATTRIBUTES = 0b101
_WINDOWS_DACL_INFORMATION = 4


def copy_permissions(source: Path, destination: Path) -> None:
    """Give `destination` the access rights of `source`, as far as the file system has them."""
    source_stat = source.stat()
    if sys.platform != "win32":
        # Only root may change the owner, but any member of the group may set the group.
        for owner in (-1, source_stat.st_uid):
            with suppress(OSError):
                os.chown(destination, owner, source_stat.st_gid)
    with suppress(PermissionError):  # FAT has no modes.
        destination.chmod(stat.S_IMODE(source_stat.st_mode))
    _copy_acl(source, destination)


if sys.platform == "linux":

    def _copy_acl(source: Path, destination: Path) -> None:
        """Copy the extended attributes, one of which is the ACL."""
        try:
            names = os.listxattr(source)
        except OSError:  # The file system has no extended attributes.
            return
        with suppress(OSError):  # Inherited from the directory's default ACL.
            os.removexattr(destination, _LINUX_ACL_ATTRIBUTE)
        for name in names:
            if name == _LINUX_ACL_ATTRIBUTE:
                acl, source_stat = os.getxattr(source, name), source.stat()
                if destination.stat().st_uid != source_stat.st_uid:
                    acl = add_acl_user(acl, source_stat.st_uid, source_stat.st_mode >> 6 & 0o7)
                os.setxattr(destination, name, acl)
            else:
                with suppress(OSError):  # Security labels need privileges.
                    os.setxattr(destination, name, os.getxattr(source, name))

elif sys.platform == "darwin":

    def _copy_acl(source: Path, destination: Path) -> None:
        flags = _MACOS_COPY_ACL_AND_ATTRIBUTES
        ctypes.CDLL(None).copyfile(bytes(source), bytes(destination), None, flags)

elif sys.platform == "win32":

    def _copy_acl(source: Path, destination: Path) -> None:
        api, size = ctypes.windll.advapi32, ctypes.c_ulong()
        api.GetFileSecurityW(str(source), _WINDOWS_DACL_INFORMATION, None, 0, ctypes.byref(size))
        descriptor = ctypes.create_string_buffer(size.value)
        if api.GetFileSecurityW(
            str(source), _WINDOWS_DACL_INFORMATION, descriptor, size, ctypes.byref(size)
        ):
            api.SetFileSecurityW(str(destination), _WINDOWS_DACL_INFORMATION, descriptor)

else:

    def _copy_acl(source: Path, destination: Path) -> None:
        """Do nothing: ACLs are not supported on this platform."""


def add_acl_user(acl: bytes, user_id: int, permission_bits: int) -> bytes:
    """Return the Linux ACL `acl` with an entry for `user_id`.

    A file that a colleague saves becomes theirs, so its previous owner needs an entry.
    """
    entries = _LINUX_ACL_ENTRY.iter_unpack(acl[_LINUX_ACL_HEADER_SIZE:])
    bits_by_key = {(tag, entry_id): bits for tag, bits, entry_id in entries}
    bits_by_key[_LINUX_ACL_USER_TAG, user_id] = permission_bits
    return acl[:_LINUX_ACL_HEADER_SIZE] + b"".join(
        _LINUX_ACL_ENTRY.pack(tag, bits, entry_id)
        for (tag, entry_id), bits in sorted(bits_by_key.items())
    )
