# What the pages show beyond Modern UI's own.

Var ReportBox
Var IsTrouble      # "yes" if the report's line in hand belongs to a check that failed or warned.
Var WantsTrouble

Function ComposeWelcome
    StrCpy $Welcome "$(Welcome)"
    ${If} $Previous != ""
        StrCpy $Welcome "$Welcome$\r$\n$\r$\n$(WelcomeUpgrade)"
    ${EndIf}
FunctionEnd

Function LockFolderOfUpgrade
    ${If} $Previous == $INSTDIR
        SendMessage $mui.DirectoryPage.Text ${WM_SETTEXT} 0 "STR:$(UpgradeInPlace)"
        SendMessage $HWNDPARENT ${WM_NEXTDLGCTL} $mui.Button.Next 1 # a disabled field would swallow every key
        EnableWindow $mui.DirectoryPage.Directory 0
        EnableWindow $mui.DirectoryPage.BrowseButton 0
    ${EndIf}
FunctionEnd

# NSIS moves the bar by instructions, of which copying gigabytes is one. Its range is 30,000.
Function Progress
    Exch $0
    IntOp $0 $0 * 300
    ${IfNot} ${Silent}
        SendMessage $mui.InstFilesPage.ProgressBar ${PBM_SETPOS} $0 0
    ${EndIf}
    Pop $0
FunctionEnd

Function ShowResult
    ${If} $Problem != ""
    ${AndIf} $Previous != ""
        !insertmacro MUI_HEADER_TEXT "$(NotUpgraded)" "$(NotUpgradedMeans)"
    ${ElseIf} $Problem != ""
        !insertmacro MUI_HEADER_TEXT "$(NotInstalled)" "$(NotInstalledMeans)"
    ${ElseIf} $ExitCode = ${EXIT_DOCTOR_FAILED}
        !insertmacro MUI_HEADER_TEXT "$(DoctorFailed)" "$(DoctorFailedMeans)"
    ${Else}
        !insertmacro MUI_HEADER_TEXT "$(Works)" "$(WorksMeans)"
    ${EndIf}

    nsDialogs::Create 1018
    Pop $0
    nsDialogs::CreateControl EDIT ${DEFAULT_STYLES}|${WS_TABSTOP}|${WS_VSCROLL}|${ES_MULTILINE}|${ES_READONLY} \
        ${WS_EX_CLIENTEDGE} 0 0 100% -16u ""
    Pop $ReportBox
    SendMessage $ReportBox ${EM_SETLIMITTEXT} 0 0
    ${If} $Problem != ""
        Push "$Problem$\r$\n"
        Call ShowLine
    ${EndIf}
    ${If} $Warning != ""
        Push "$Warning$\r$\n"
        Call ShowLine
    ${EndIf}
    ${If} $Report != ""
        # The box has room for a dozen lines, so what is wrong comes first.
        StrCpy $WantsTrouble yes
        Call ShowReport
        StrCpy $WantsTrouble no
        Call ShowReport
    ${EndIf}
    SendMessage $ReportBox ${EM_SETSEL} 0 0
    SendMessage $ReportBox ${EM_SCROLLCARET} 0 0

    ${NSD_CreateLink} 0 -11u 100% 10u "$(SavedIn)"
    Pop $0
    SetCtlColors $0 0066CC transparent
    ${NSD_OnClick} $0 OpenLogs
    EnableWindow $mui.Button.Back 0
    EnableWindow $mui.Button.Cancel 0
    nsDialogs::Show
FunctionEnd

Function ShowReport
    StrCpy $IsTrouble yes
    GetFunctionAddress $0 ShowReportLine
    Push $0
    Call ForEachReportLine
FunctionEnd

# Advice goes with the check above it, and the heading goes first.
Function ShowReportLine
    System::Store S
    Pop $0
    StrCpy $1 $0 5
    ${If} $1 S== "fail "
    ${OrIf} $1 S== "warn "
        StrCpy $IsTrouble yes
    ${ElseIf} $1 S== "pass "
    ${OrIf} $1 S== "n/a  "
        StrCpy $IsTrouble no
    ${EndIf}
    ${If} $IsTrouble == $WantsTrouble
        ${WordReplace} "$0" "  " "  " "+*" $0 # its columns would not line up in this font
        Push $0
        Call ShowLine
    ${EndIf}
    System::Store L
FunctionEnd

Function ShowLine
    Exch $0
    SendMessage $ReportBox ${EM_REPLACESEL} 0 "STR:$0$\r$\n"
    Pop $0
FunctionEnd

Function OpenLogs
    Pop $0
    ExecShell open "${LOGS}"
FunctionEnd
