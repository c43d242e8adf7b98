//! The system calls that a confined program is refused, because Landlock does not cover them.

use std::collections::BTreeMap;

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen,
    SeccompCmpOp::{self, Eq, MaskedEq, Ne},
    SeccompCondition, SeccompFilter, SeccompRule,
};

use crate::sandbox::policy::Purpose;

/// The last call of Linux 5.17. Later ones may reach outside in ways that we do not know of, and so
/// may the calls of x32, whose numbers are far higher.
const LAST_KNOWN_CALL: u32 = 450;

/// They reach other processes, or things that outlive the program.
const REFUSED: &[c_long] = &[
    SYS_ptrace,
    SYS_process_vm_readv,
    SYS_process_vm_writev,
    SYS_process_madvise,
    SYS_pidfd_getfd,
    SYS_migrate_pages,
    SYS_move_pages,
    SYS_sched_setscheduler,
    SYS_sched_setparam,
    SYS_sched_setattr,
    SYS_ioprio_set,
    SYS_setpriority,
    SYS_perf_event_open,
    SYS_bpf,
    SYS_userfaultfd,
    SYS_unshare,
    SYS_setns,
    SYS_add_key,
    SYS_keyctl,
    SYS_request_key,
    SYS_shmget,
    SYS_shmat,
    SYS_shmctl,
    SYS_msgget,
    SYS_msgsnd,
    SYS_msgrcv,
    SYS_msgctl,
    SYS_semget,
    SYS_semop,
    SYS_semtimedop,
    SYS_semctl,
    SYS_mq_open,
    SYS_mq_unlink,
    SYS_syslog,
    SYS_setxattr,
    SYS_lsetxattr,
    SYS_fsetxattr,
    SYS_removexattr,
    SYS_lremovexattr,
    SYS_fremovexattr,
    // Landlock covers it only from version 3 on.
    SYS_truncate,
];

const NETWORK: &[c_long] = &[SYS_socket, SYS_connect, SYS_bind];

const SIGNALS: &[c_long] = &[
    SYS_kill,
    SYS_tkill,
    SYS_tgkill,
    SYS_rt_sigqueueinfo,
    SYS_rt_tgsigqueueinfo,
    SYS_pidfd_send_signal,
];

/// Landlock does not cover a file's mode, owner and times. Builds cannot do without changing them.
const METADATA: &[c_long] = &[
    SYS_fchmod,
    SYS_fchmodat,
    SYS_fchown,
    SYS_fchownat,
    SYS_utimensat,
    #[cfg(target_arch = "x86_64")]
    SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    SYS_chown,
    #[cfg(target_arch = "x86_64")]
    SYS_lchown,
    #[cfg(target_arch = "x86_64")]
    SYS_utime,
    #[cfg(target_arch = "x86_64")]
    SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    SYS_futimesat,
];

/// A filter cannot see their arguments. Libraries use an older call where these are missing.
const MISSING: &[c_long] = &[SYS_clone3, SYS_openat2, SYS_io_uring_setup];

/// They seem to succeed, and do nothing. So all that a program starts stays in its process group,
/// which one signal ends, and on the cores that it was given.
const IGNORED: &[c_long] = &[SYS_setsid, SYS_setpgid, SYS_sched_setaffinity];

/// A condition on the argument at this place.
type Test = (u8, SeccompCmpOp, c_int);

/// Each call with the tests of which one must hold. With none, every use of the call matches.
#[derive(Default)]
struct Calls(BTreeMap<c_long, Vec<Test>>);

impl Calls {
    fn all(&mut self, calls: &[c_long]) -> &mut Self {
        self.0.extend(calls.iter().map(|&call| (call, Vec::new())));
        self
    }

    fn when(&mut self, call: c_long, test: Test) -> &mut Self {
        self.0.entry(call).or_default().push(test);
        self
    }

    fn answered_by(&self, errno: c_int) -> Result<BpfProgram, BackendError> {
        let rule = |(place, test, value): Test| {
            let value = (value as u32).into();
            SeccompRule::new(vec![SeccompCondition::new(
                place,
                SeccompCmpArgLen::Dword,
                test,
                value,
            )?])
        };
        let mut rules = BTreeMap::new();
        for (&call, tests) in &self.0 {
            rules.insert(call, tests.iter().cloned().map(rule).collect::<Result<_, _>>()?);
        }
        let (answer, arch) = (SeccompAction::Errno(errno as u32), std::env::consts::ARCH);
        SeccompFilter::new(rules, SeccompAction::Allow, answer, arch.try_into()?)?.try_into()
    }
}

pub(super) fn filters(
    purpose: Purpose,
    has_signal_scope: bool,
) -> Result<Vec<BpfProgram>, BackendError> {
    let truncates_unwritable = |place| (place, MaskedEq((O_ACCMODE | O_TRUNC) as u64), O_TRUNC);
    let truncates_by_ioctl_mode = |place| (place, MaskedEq(O_ACCMODE as u64), O_ACCMODE);
    let mut refused = Calls::default();
    refused.all(REFUSED).when(SYS_prlimit64, (0, Ne, 0));
    refused.when(SYS_clone, (0, MaskedEq(CLONE_NEWUSER as u64), CLONE_NEWUSER));
    refused.when(SYS_ioctl, (1, Eq, FS_IOC_SETFLAGS as c_int));
    refused.when(SYS_openat, truncates_unwritable(2)).when(SYS_openat, truncates_by_ioctl_mode(2));
    #[cfg(target_arch = "x86_64")]
    refused.when(SYS_open, truncates_unwritable(1)).when(SYS_open, truncates_by_ioctl_mode(1));
    if purpose != Purpose::Fetch {
        // One of a pair of datagram sockets can send to any other.
        let is_of_type = |kind| (1, MaskedEq(0xf), kind);
        refused.all(NETWORK).when(SYS_socketpair, is_of_type(SOCK_DGRAM));
        refused.when(SYS_socketpair, is_of_type(SOCK_RAW));
    }
    if purpose == Purpose::Engine {
        refused.all(METADATA);
    }
    if !has_signal_scope {
        // A file's owner is sent a signal when the file is ready.
        const F_SETOWN_EX: c_int = 15;
        const SOCKET_OWNER: [c_int; 2] = [0x8901, 0x8902];
        refused
            .all(SIGNALS)
            .when(SYS_fcntl, (1, Eq, F_SETOWN))
            .when(SYS_fcntl, (1, Eq, F_SETOWN_EX));
        for request in SOCKET_OWNER {
            refused.when(SYS_ioctl, (1, Eq, request));
        }
    }
    // The watchdog cannot see the open files of a program that is not dumpable.
    let mut ignored = Calls::default();
    ignored.all(IGNORED).when(SYS_prctl, (0, Eq, PR_SET_DUMPABLE));
    Ok(vec![
        unknown_calls(),
        Calls::default().all(MISSING).answered_by(ENOSYS)?,
        refused.answered_by(EPERM)?,
        ignored.answered_by(0)?,
    ])
}

/// A filter by a range of numbers, which seccompiler cannot express.
fn unknown_calls() -> BpfProgram {
    let step = |code: u32, skipped_if_false, k| seccompiler::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skipped_if_false,
        k,
    };
    vec![
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JGT | BPF_K, 1, LAST_KNOWN_CALL),
        step(BPF_RET | BPF_K, 0, SECCOMP_RET_ERRNO | ENOSYS as u32),
        step(BPF_RET | BPF_K, 0, SECCOMP_RET_ALLOW),
    ]
}
