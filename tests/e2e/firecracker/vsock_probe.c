// Runs in a guest, with no C library. Its exit code has a bit for each vsock address that let it connect.
#include <sys/socket.h>
#include <sys/syscall.h>
// It needs the first header.
#include <linux/vm_sockets.h>

static long call(long number, long first, long second, long third) {
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
  return number;
}

static int connects(unsigned cid, unsigned port) {
  const struct sockaddr_vm address = {.svm_family = AF_VSOCK, .svm_port = port, .svm_cid = cid};
  const long fd = call(SYS_socket, AF_VSOCK, SOCK_STREAM, 0);
  if (fd < 0) call(SYS_exit, 100, 0, 0);
  return call(SYS_connect, fd, (long)&address, sizeof address) == 0;
}

// The host, then the guest's own daemon in two ways.
__attribute__((force_align_arg_pointer)) void _start(void) {
  call(SYS_exit, connects(VMADDR_CID_HOST, 52) | connects(VMADDR_CID_LOCAL, 52) << 1 | connects(3, 52) << 2, 0, 0);
}
