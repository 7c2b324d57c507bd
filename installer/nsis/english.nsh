# The installer's words in English. Variables are read when a text is used.
!define /redef Text "!insertmacro Text ${LANG_ENGLISH}"

# Pages
${Text} Welcome "This installs Sconce ${VERSION}, which runs inspection models on camera frames. It needs no \
    network.$\r$\n$\r$\nAt the end, Sconce's doctor tries inference on this PC, and names anything that is wrong."
${Text} WelcomeUpgrade "It replaces version $PreviousVersion, which stays if anything goes wrong. Close the programs \
    that use Sconce first."
${Text} UpgradeInPlace "Sconce $PreviousVersion is in this folder, and is replaced there. To move it, uninstall it \
    first."
${Text} Runtime "Runtime"
${Text} RuntimeHolds "The library for 64-bit and 32-bit programs, the worker, and the command line with the doctor."
${Text} Sdk "SDK"
${Text} SdkHolds "Headers, import libraries, the CMake package, the NuGet package and samples."
${Text} Demo "Demo"
${Text} DemoHolds "A small model that finds scratches and pits, with pictures to try it on."
${Text} Works "Sconce works on this PC"
${Text} WorksMeans "It is installed, and none of the doctor's checks failed."
${Text} DoctorFailed "Sconce is installed, but does not work yet"
${Text} DoctorFailedMeans "Put right what failed below, then run Sconce doctor from the Start menu."
${Text} NotInstalled "Sconce was not installed"
${Text} NotInstalledMeans "Put right what is named below, and run the installer again."
${Text} NotUpgraded "Sconce was not upgraded"
${Text} NotUpgradedMeans "Version $PreviousVersion is kept."
${Text} SavedIn "This is saved in ${LOGS}"
${Text} UninstallKeeps "Sconce will be removed from this folder. Your models and logs in ${USER_FOLDER} are kept, \
    and so is any file that Sconce did not install."

# Steps
${Text} Installing "Installing Sconce ${VERSION} in $INSTDIR"
${Text} Unpacking "Unpacking"
${Text} ExaminingPrevious "Checking whether the installed version works"
${Text} Shared "Standard users may change $R0"
${Text} Swapping "Putting the files in place"
${Text} Examining "Running the doctor"
${Text} Undoing "Restoring the folder as it was"
${Text} Uninstalling "Removing Sconce ${VERSION} from $INSTDIR"
${Text} Uninstalled "Sconce is removed. Models and logs remain in ${USER_FOLDER}"
${Text} Ended "Ended with exit code $ExitCode"

# Problems
${Text} AlreadyRunning "Sconce is already being installed or removed. Wait for that to end."
${Text} NeedsWindows "Sconce needs Windows 10 or later, for x64."
${Text} BadOption "$Reason is not understood. The options are /S, /LANG=en or zh, /COMPONENTS=runtime,sdk,demo and, \
    last, /D=FOLDER."
${Text} BadFolder "/D=$Reason is not a folder's full path, such as /D=D:\Sconce. It must be the last option."
${Text} PathTooLong "The path $INSTDIR is too long for the files below it. Choose a shorter one."
${Text} InstalledElsewhere "Sconce is already installed in $Previous. Upgrade it there, or uninstall it first."
${Text} CannotMakeFolder "The folder $INSTDIR cannot be made: $Reason"
${Text} NoSpace "$INSTDIR needs $R0 MB, and its disk has $R1 MB free."
${Text} CannotUnpack "Files cannot be written in $INSTDIR. Check that its disk is neither full nor read-only."
${Text} CannotList "$R1 cannot be written. Check that its disk is not full."
${Text} InTheWay "$INSTDIR\$File is not Sconce's, and would be overwritten. Move it, or choose another folder."
${Text} InUse "$INSTDIR\$File is in use. Close the programs and services that use Sconce, and try again."
${Text} CannotWrite "$INSTDIR\$File cannot be changed: $Reason"
${Text} Vanished "$File disappeared after it was unpacked. Look for it in the antivirus program's quarantine."
${Text} CannotShare "$R0 cannot be opened to standard users: $Reason"
${Text} CannotRegister "HKLM\${KEY} cannot be written. Run the installer as an administrator."
${Text} DoctorDidNotFinish "The doctor did not finish: $Reason"
${Text} UpgradeUndone "Version ${VERSION} fails the doctor on this PC. The installed version passed, so it is put \
    back."
${Text} CannotUndo "The old files are not all back yet. Run the installer again to finish that."
${Text} NotUninstalled "Sconce was not removed"

${Text} Copying "Copying and checking $File"
${Text} PayloadMissing "$Source is missing. Copy the folder ${PAYLOAD} along with the installer."
${Text} PayloadUnreadable "$Source cannot be read: $Reason"
${Text} PayloadDamaged "$Source is damaged: its SHA-256 is $0, and should be $Hash. Copy it again from the \
    original."

!ifdef REDIST
    ${Text} RedistPresent "Microsoft's C++ runtime $Reason is already installed"
    ${Text} RedistInstalling "Installing Microsoft's C++ runtime $Reason"
    ${Text} RedistRestart "Restart Windows to finish installing Microsoft's C++ runtime."
    ${Text} RedistFailed "Microsoft's C++ runtime could not be installed (exit code $Reason). See vc_redist.log."
!endif
