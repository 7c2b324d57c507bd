# The Windows installer: its pages, its components, and the order of its steps.
#
# installer/windows_setup.py compiles it, and defines:
#   STAGE                 the folder that holds runtime, sdk and demo
#   VERSION, OUTPUT, LONGEST_PATH, RUNTIME_KB, SDK_KB, DEMO_KB
#   PAYLOAD, PAYLOAD_KB   the folder beside the installer that holds LibTorch, if the package has it
#   DEMO_MODEL            the file that the Start menu's demo runs
#   REDIST                Microsoft's redistributable, if it was supplied
#   SIGN                  the program that signs a file, if there is one
#
# It is a 32-bit program, since NSIS for Windows comes with no other kind. The structures passed to System::Call rely
# on that. A function that uses registers saves them with System::Store.
Target x86-unicode
ManifestDPIAware true
RequestExecutionLevel admin
SetCompressor /SOLID lzma
SetOverwrite try
CRCCheck force

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include Sections.nsh
!include TextFunc.nsh
!include WinVer.nsh
!include WordFunc.nsh
!include x64.nsh

Name "Sconce ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$PROGRAMFILES64\Sconce"
BrandingText "Sconce ${VERSION}"
ShowInstDetails show
ShowUninstDetails show
VIProductVersion "${VERSION}.0"
VIAddVersionKey /LANG=0 ProductName Sconce
VIAddVersionKey /LANG=0 ProductVersion "${VERSION}"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 FileDescription "Sconce setup"
VIAddVersionKey /LANG=0 LegalCopyright ""

!ifdef SIGN
    !uninstfinalize '"${SIGN}" "%1"' = 0
!endif

!include state.nsh

!define MUI_ICON "${NSISDIR}\Contrib\Graphics\Icons\nsis3-install.ico"
!define MUI_UNICON "${NSISDIR}\Contrib\Graphics\Icons\nsis3-uninstall.ico"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${NSISDIR}\Contrib\Graphics\Wizard\nsis3-metro.bmp"
!define MUI_COMPONENTSPAGE_SMALLDESC
!define MUI_LANGDLL_ALLLANGUAGES
!define MUI_LANGDLL_WINDOWTITLE "Sconce ${VERSION}"
!define MUI_LANGDLL_INFO "Choose a language.$\r$\n请选择语言。"

!define MUI_PAGE_CUSTOMFUNCTION_PRE ComposeWelcome
!define MUI_WELCOMEPAGE_TEXT "$Welcome"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_COMPONENTS
!define MUI_PAGE_CUSTOMFUNCTION_SHOW LockFolderOfUpgrade
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
Page custom ShowResult

!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(UninstallKeeps)"
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES

!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese
!insertmacro MUI_RESERVEFILE_LANGDLL
!include english.nsh
!include chinese.nsh

# These only hold the choice. Their files are unpacked by Stage, so that all are replaced in one step.
Section "$(Runtime)" RUNTIME
    SectionIn RO
    AddSize ${RUNTIME_KB}
    AddSize ${PAYLOAD_KB}
SectionEnd

Section "$(Sdk)" SDK
    AddSize ${SDK_KB}
SectionEnd

Section "$(Demo)" DEMO
    AddSize ${DEMO_KB}
SectionEnd

Section
    Call Install
SectionEnd

!insertmacro MUI_FUNCTION_DESCRIPTION_BEGIN
    !insertmacro MUI_DESCRIPTION_TEXT ${RUNTIME} "$(RuntimeHolds)"
    !insertmacro MUI_DESCRIPTION_TEXT ${SDK} "$(SdkHolds)"
    !insertmacro MUI_DESCRIPTION_TEXT ${DEMO} "$(DemoHolds)"
!insertmacro MUI_FUNCTION_DESCRIPTION_END

# NSIS wants a second copy, named un.*, of each function that the uninstaller shares.
!macro SharedFunctions prefix
    !define /redef UN "${prefix}"
    !include report.nsh
    !include files.nsh
    !include undo.nsh
!macroend

!insertmacro SharedFunctions ""
!include command_line.nsh
!include stage.nsh
!include payload.nsh
!include swap.nsh
!include redistributable.nsh
!include user_folders.nsh
!include registration.nsh
!include doctor.nsh
!include wizard.nsh

Function .onInit
    Call Begin
    ${Step} CheckWindows
    ${Step} FindPrevious
    ${Step} ReadCommandLine
    Call QuitOnProblem
    ${IfNot} ${Silent}
    ${AndIf} $LanguageGiven == ""
        !insertmacro MUI_LANGDLL_DISPLAY
    ${EndIf}
FunctionEnd

Function CheckWindows
    ${IfNot} ${IsNativeAMD64}
    ${OrIfNot} ${AtLeastWin10}
        ${Fail} ${EXIT_WINDOWS} "$(NeedsWindows)"
    ${EndIf}
FunctionEnd

Function Install
    SetDetailsPrint none
    SetAutoClose true
    ${Progress} 0
    ${Log} "$(Installing)"

    # Until Swap, nothing that was there before is changed.
    ${Step} CheckFolder
    ${Step} UndoSwap
    ${Step} CheckSpace
    ${Step} Stage
    ${Step} CheckNothingIsInTheWay
    ${Step} WaitUntilOldFilesAreFree
    ${Step} FindPayload
    ${Step} ExaminePrevious
    ${Step} CopyPayload
    ${Step} InstallRedistributable
    ${Step} MakeUserFolders
    ${Step} WaitUntilOldFilesAreFree
    ${Step} Swap
    ${Step} RecordLocation
    ${Step} ExamineNew

    ${If} $Problem == ""
        Call Register
        Call CommitSwap
    ${Else}
        Call Retreat
    ${EndIf}
    ${Progress} 100
    Call End
FunctionEnd

# NSIS itself stops the installation when it cannot write a file that it is unpacking.
Function .onInstFailed
    ${Fail} ${EXIT_CANNOT_WRITE} "$(CannotUnpack)"
    Call Retreat
    Call End
FunctionEnd

!insertmacro SharedFunctions "un."
!include uninstall.nsh
