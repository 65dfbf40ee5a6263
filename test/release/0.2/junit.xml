<?xml version="1.0"?>
<testsuites name="gemmcheck" tests="8" failures="1" errors="0" time="0.127">
  <testsuite name="misbehaving on pthread-haswell-AMD EPYC" tests="8" failures="1" errors="0" time="0.127" skipped="3">
    <testcase classname="misbehaving on pthread-haswell-AMD EPYC" name="s_col_nn_3x2x4_data_one_sign" time="0.124180" />
    <testcase classname="misbehaving on pthread-haswell-AMD EPYC" name="s_col_nn_3x2x6_data_one_sign" time="0.000237">
      <failure message="wrong values" type="wrong">gemmcheck case --impl plugin:./libmis.so --type s --layout col --transa n --transb n --m 3 --n 2 --k 6 --data one-sign
  6 of 6 elements are wrong
    C[0, 0] is 72320, expected 118876
    C[1, 0] is 84997, expected 116201
    C[2, 0] is 66486, expected 106344
    C[0, 1] is 65694, expected 115322
  map of C (. right, x partly wrong, X wrong):
    XX
    XX
    XX
  likely cause: the tail of k is dropped
</failure>
    </testcase>
    <testcase classname="misbehaving on pthread-haswell-AMD EPYC" name="s_col_nn_6x2x4_data_one_sign" time="0.000117" />
    <testcase classname="misbehaving on pthread-haswell-AMD EPYC" name="s_col_nn_6x2x6_data_one_sign" time="0.000164">
      <skipped message="known failure: the tail" />
    </testcase>
    <testcase classname="misbehaving on pthread-haswell-AMD EPYC" name="s_col_tn_3x2x4_data_one_sign" time="0.000091" />
    <testcase classname="misbehaving on pthread-haswell-AMD EPYC" name="s_col_tn_3x2x6_data_one_sign" time="0.000173">
      <skipped message="known failure: the tail" />
    </testcase>
    <testcase classname="misbehaving on pthread-haswell-AMD EPYC" name="s_col_tn_6x2x4_data_one_sign" time="0.000097" />
    <testcase classname="misbehaving on pthread-haswell-AMD EPYC" name="s_col_tn_6x2x6_data_one_sign" time="0.001842">
      <skipped message="known failure: the tail" />
    </testcase>
    <system-out>
FAILED (wrong): wrong values, in 1 case
  shrunk from --type s --layout col --transa n --transb n --m 3 --n 2 --k 6 --data one-sign
  gemmcheck case --impl plugin:./libmis.so --type s --layout col --transa n --transb n --m 1 --n 1 --k 5
  1 of 1 elements are wrong
    C[0, 0] is 16, expected 0
  likely cause: the tail of k is dropped

</system-out>
  </testsuite>
</testsuites>
