# LibTorch, which lies in a folder beside the installer because NSIS stops at 2 GB. Its hashes lie inside.

!define CHUNK 4194304

!define PAYLOAD_LIST "$PLUGINSDIR\payload.txt"
Var Source
Var CopiedKilobytes

Function FindPayload
    System::Store S
    StrCpy $R0 "${NEW}"
    StrCpy $0 "${MANIFESTS}\libtorch.sha256"
    FileOpen $R2 "${PAYLOAD_LIST}" w
    Call ListManifest
    FileClose $R2
    System::Store L
    ${ForEachFile} "${PAYLOAD_LIST}" FindPayloadFile
FunctionEnd

Function CopyPayload
    ${ForEachFile} "${PAYLOAD_LIST}" CopyPayloadFile
    ${Progress} 80
FunctionEnd

# Sets $Source, which is empty for the manifest itself.
Function FindPayloadFile
    StrCpy $Source ""
    ${IfThen} $Hash == ${NO_HASH} ${|} Return ${|}
    ${GetFileName} "$File" $Source
    StrCpy $Source "$EXEDIR\${PAYLOAD}\$Source"
    ${IfNot} ${FileExists} "$Source"
        ${Fail} ${EXIT_PAYLOAD} "$(PayloadMissing)"
    ${EndIf}
FunctionEnd

Function CopyPayloadFile
    Call FindPayloadFile
    ${If} $Problem != ""
    ${OrIf} $Source == ""
        Return
    ${EndIf}
    Push $0
    ${Log} "$(Copying)"
    Push "${NEW}\$File"
    Push "$Source"
    Call HashAndCopy
    Pop $0
    ${If} $Problem != ""
    ${ElseIf} $0 == ""
        ${Fail} ${EXIT_PAYLOAD} "$(PayloadUnreadable)"
    ${ElseIf} $0 != $Hash
        ${Fail} ${EXIT_PAYLOAD} "$(PayloadDamaged)"
    ${EndIf}
    Pop $0
FunctionEnd

# Takes a source and a destination, which may be empty, from the stack. Leaves the SHA-256 of the very bytes that it
# wrote, so a slow stick is read once. If the source cannot be read it leaves nothing, and sets $Reason.
Function HashAndCopy
    System::Store S
    Pop $0
    Pop $1
    StrCpy $R0 0 # the error in reading
    StrCpy $R1 0 # the error in writing
    System::Call 'kernel32::CreateFileW(w r0, i 0x80000000, i 7, p 0, i 3, i 0x08000000, p 0) p .r2 ?e' # read in order
    Pop $9
    ${IfThen} $2 = -1 ${|} StrCpy $R0 $9 ${|}
    StrCpy $3 -1
    ${If} $1 != ""
        System::Call 'kernel32::CreateFileW(w r1, i 0x40000000, i 0, p 0, i 2, i 0, p 0) p .r3 ?e' # write anew
        Pop $9
        ${IfThen} $3 = -1 ${|} StrCpy $R1 $9 ${|}
    ${EndIf}
    System::Call 'bcrypt::BCryptOpenAlgorithmProvider(*p .r4, w "SHA256", p 0, i 0)'
    System::Call 'bcrypt::BCryptCreateHash(p r4, *p .r5, p 0, i 0, p 0, i 0, i 0)'
    System::Alloc ${CHUNK}
    Pop $6

    ${DoWhile} "$R0$R1" == "00"
        System::Call 'kernel32::ReadFile(p r2, p r6, i ${CHUNK}, *i 0 r7, p 0) i .r8 ?e'
        Pop $9
        ${IfThen} $8 = 0 ${|} StrCpy $R0 $9 ${|}
        ${IfThen} $7 = 0 ${|} ${ExitDo} ${|}
        System::Call 'bcrypt::BCryptHashData(p r5, p r6, i r7, i 0)'
        ${If} $3 <> -1
            System::Call 'kernel32::WriteFile(p r3, p r6, i r7, *i, p 0) i .r8 ?e'
            Pop $9
            ${IfThen} $8 = 0 ${|} StrCpy $R1 $9 ${|}
            IntOp $7 $7 / 1024
            IntOp $CopiedKilobytes $CopiedKilobytes + $7
            IntOp $7 $CopiedKilobytes * 70
            IntOp $7 $7 / ${PAYLOAD_KB}
            IntOp $7 $7 + 10
            ${Progress} $7
        ${EndIf}
    ${Loop}

    System::Call 'bcrypt::BCryptFinishHash(p r5, p r6, i 32, i 0)'
    # In hexadecimal, on one line.
    System::Call 'crypt32::CryptBinaryToStringW(p r6, i 32, i 0x4000000C, w .R2, *i ${NSIS_MAX_STRLEN})'
    System::Free $6
    System::Call 'bcrypt::BCryptDestroyHash(p r5)'
    System::Call 'bcrypt::BCryptCloseAlgorithmProvider(p r4, i 0)'
    ${IfThen} $2 <> -1 ${|} FileClose $2 ${|}
    ${IfThen} $3 <> -1 ${|} FileClose $3 ${|}
    ${If} $R1 <> 0
        Push $R1
        Call FailToChange
    ${ElseIf} $R0 <> 0
        ${Explain} $R0
        StrCpy $R2 ""
    ${EndIf}
    Push $R2
    System::Store L
FunctionEnd
