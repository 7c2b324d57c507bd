# What Windows is told about the installation: the registry and the Start menu. PATH is left alone.

# CMake reads the view that has the width of the program that it builds.
!macro ForgetCMakePackage
    SetRegView 32
    DeleteRegKey HKLM "${CMAKE_KEY}"
    SetRegView 64
    DeleteRegKey HKLM "${CMAKE_KEY}"
!macroend

!macro RemoveShortcuts
    Delete "${SHORTCUTS}\Sconce doctor.lnk"
    Delete "${SHORTCUTS}\Sconce demo.lnk"
    Delete "${SHORTCUTS}\Sconce models and logs.lnk"
    RMDir "${SHORTCUTS}"
!macroend

# A copy of sconce.dll in a host's own folder finds the engine through this.
Function RecordLocation
    ClearErrors
    WriteRegStr HKLM "${KEY}" InstallDir "$INSTDIR"
    ${If} ${Errors}
        ${Fail} ${EXIT_CANNOT_WRITE} "$(CannotRegister)"
    ${EndIf}
FunctionEnd

Function Register
    System::Store S
    WriteRegStr HKLM "${KEY}" Version "${VERSION}"
    WriteRegStr HKLM "${KEY}" Language "$LANGUAGE"

    WriteRegStr HKLM "${UNINSTALL_KEY}" DisplayName "Sconce"
    WriteRegStr HKLM "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKLM "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\${UNINSTALLER}"
    WriteRegStr HKLM "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
    WriteRegStr HKLM "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\${UNINSTALLER}"'
    WriteRegStr HKLM "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\${UNINSTALLER}" /S'
    WriteRegDWORD HKLM "${UNINSTALL_KEY}" NoModify 1
    WriteRegDWORD HKLM "${UNINSTALL_KEY}" NoRepair 1
    Call MeasureChoice
    WriteRegDWORD HKLM "${UNINSTALL_KEY}" EstimatedSize $R0

    !insertmacro ForgetCMakePackage
    ${If} ${SectionIsSelected} ${SDK}
        SetRegView 32
        WriteRegStr HKLM "${CMAKE_KEY}" Sconce "$INSTDIR\lib\cmake\Sconce"
        SetRegView 64
        WriteRegStr HKLM "${CMAKE_KEY}" Sconce "$INSTDIR\lib\cmake\Sconce"
    ${EndIf}

    # A shortcut starts in the current output folder. cmd keeps the window open.
    !insertmacro RemoveShortcuts
    CreateDirectory "${SHORTCUTS}"
    CreateShortcut "${SHORTCUTS}\Sconce models and logs.lnk" "${USER_FOLDER}"
    SetOutPath "${LOGS}"
    CreateShortcut "${SHORTCUTS}\Sconce doctor.lnk" "$SYSDIR\cmd.exe" '/k ""$INSTDIR\bin\sconce.exe" doctor"'
    ${If} ${SectionIsSelected} ${DEMO}
        SetOutPath "$INSTDIR\share\sconce\demo"
        CreateShortcut "${SHORTCUTS}\Sconce demo.lnk" "$SYSDIR\cmd.exe" \
            '/k ""$INSTDIR\bin\sconce.exe" run ${DEMO_MODEL} samples"'
    ${EndIf}
    SetOutPath "$WINDIR"
    System::Store L
FunctionEnd

Function un.Unregister
    DeleteRegValue HKLM "${KEY}" InstallDir
    DeleteRegValue HKLM "${KEY}" Version
    DeleteRegValue HKLM "${KEY}" Language
    DeleteRegKey /ifempty HKLM "${KEY}"
    DeleteRegKey HKLM "${UNINSTALL_KEY}"
    !insertmacro ForgetCMakePackage
    !insertmacro RemoveShortcuts
FunctionEnd
