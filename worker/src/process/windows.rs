//! Job objects: Windows ends a job's processes when its last handle closes, as it does at our death.
#![allow(unsafe_code)]

use std::{
    io,
    os::windows::{
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
        process::CommandExt,
    },
    process::{Child, Command},
    ptr,
};

use windows_sys::Win32::{
    Foundation::HANDLE,
    System::{
        JobObjects::{
            AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_AFFINITY,
            JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
            JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
            SetInformationJobObject,
        },
        Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED},
    },
};

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library does not hand out the first thread, which `ResumeThread` would need.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

/// Kills a program and its descendants when dropped.
pub(super) struct ProcessTree {
    job: OwnedHandle,
}

pub(super) fn spawn(command: &mut Command, cpus: &[usize]) -> io::Result<(Child, ProcessTree)> {
    let tree = ProcessTree::new(cpus)?;
    // Suspended, it starts nothing before it is in the job. With a hidden console of its own, it is
    // not ended by Ctrl-C, Ctrl-Break or the closing of ours, which would count as its crash.
    let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW).spawn()?;
    let (job, process) = (tree.job.as_raw_handle(), child.as_raw_handle());
    // SAFETY: `tree` and `child` keep both handles open.
    if unsafe { AssignProcessToJobObject(job, process) == 0 || NtResumeProcess(process) < 0 } {
        let error = io::Error::last_os_error();
        child.kill()?;
        return Err(error);
    }
    Ok((child, tree))
}

impl ProcessTree {
    /// Only the sandbox uses it, and Windows has none.
    pub(super) fn id(&self) -> u32 {
        0
    }

    fn new(cpus: &[usize]) -> io::Result<Self> {
        // SAFETY: null asks for default security and no name.
        let job = unsafe { CreateJobObjectW(ptr::null(), ptr::null()) };
        if job.is_null() {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the handle is open, and nothing else owns it.
        let job = unsafe { OwnedHandle::from_raw_handle(job) };

        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        let basic = &mut limits.BasicLimitInformation;
        // A crashed engine must not wait behind a dialog.
        basic.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        for cpu in cpus {
            basic.LimitFlags |= JOB_OBJECT_LIMIT_AFFINITY;
            basic.Affinity |= 1 << cpu;
        }
        // SAFETY: the pointer and the size describe `limits`, whose type fits this class.
        let outcome = unsafe {
            SetInformationJobObject(
                job.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                ptr::from_ref(&limits).cast(),
                size_of_val(&limits) as u32,
            )
        };
        if outcome == 0 { Err(io::Error::last_os_error()) } else { Ok(Self { job }) }
    }
}
