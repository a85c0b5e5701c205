#include "io/text/angle_list.h"
#include "support/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static status read_text(const char *text, int64_t wanted, double **angles, int64_t *count) {
    char path[] = "angles.XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    const status result = angle_list_read(&(struct observer){0}, path, wanted, angles, count);
    unlink(path);
    return result;
}

static void check_angles(const char *text, int64_t wanted, const double *degrees) {
    double *angles = NULL;
    int64_t count = 0;
    if (read_text(text, wanted, &angles, &count))
        fail_msg("%s\n%s", text, status_message());
    bool is_right = count == wanted;
    for (int64_t i = 0; i < count && is_right; i++)
        is_right = fabs(angles[i] * 180 / PI - degrees[i]) < 1e-4;
    free(angles);
    if (!is_right)
        fail_msg("misread:\n%s", text);
}

static void lists_as_people_write_them(void **state) {
    (void)state;
    static const char *const texts[] = {
        "0\n22.5\n45\n67.5\n",
        "\xef\xbb\xbf\"angle\";\r\n\"0\";\r\n 22.5, # a remark\r\n;;\r\n# 1\r\n45\r\n6.75e1",
        "Scan 12 of rock\n2024 beam time\nWinkel (Grad)\n-----\n0\n22,5\n45\n67,5\n",
        "gradi\n0,0\n22,5\n45,0\n67,5\n",
        "gradual scan, radiograph angles\n0°\n22.5°\n45°\n67.5°\n",
        "Proj\tAngle(deg)\r\n1: 0\r\n2: 22.5\r\n3: 45\r\n4: 67.5\r\n",
        "1:\t000.0\n2:\t022.5\n3:\t045.0\n4:\t067.5\n",
        ("Projections\tFrames\tExposure(ms)\n4\t1\t500\nProjection\tAngle(deg)\tTime(s)\n"
         "1\t0\t0\n2\t22.5\t60\n3\t45\t120\n4\t67.5\t180\n"),
        "# time (s) angle (deg)\n5 0\n7 22.5\n8 45\n9.5 67.5\n",
        ",theta\n0,0.0\n1,22.5\n2,45.0\n3,67.5\n",
        "Nr;Zeit;Winkel\n1;0,1;0\n2;0,7;22,5\n3;1,3;45\n4;1,9;67,5\n",
        "0 0 0.1\n1 22.5 0.1\n2 45 0.1\n3 67.5 0.1\n",
        "1,\"0\"\n2,\"22,5\"\n3,\"45\"\n4,\"67,5\"\n",
        "p0.tif 12:00:00 0\np1.tif 12:00:02 22.5\np2.tif 12:00:04 45\np3.tif 12:00:06 67.5\n",
        "0 22.5 45 67.5\n",
        "[0, 22.5, 45, 67.5]",
        "0;22,5;45;67,5",
        "angle [rad]\n0\n0.392699\n0.785398\n1.178097\n",
        "0 rad\n0.392699 rad\n0.785398 rad\n1.178097 rad\n",
        "AngleRad,AngleDeg\n0,0\n0.39,22.5\n0.79,45\n1.18,67.5\n",
        "Image Number  Rotation Angle  Exposure Time\n0 0 1\n1 22.5 2.5\n2 45 4\n3 67.5 6\n",
        "Time (s) Angle (deg) Temp (deg C)\n0 0 20\n2 22.5 25\n4 45 30\n6 67.5 35\n",
        "samrot,Temperature (deg)\n0,20\n22.5,25\n45,30\n67.5,35\n",
        "Rotation No.\tPosition\n0\t0\n1\t22.5\n2\t45\n3\t67.5\n",
        "angle_index,position\n0,0\n1,22.5\n2,45\n3,67.5\n",
        "theta_rbv,theta_set\n0,0.1\n22.5,22.4\n45,45.1\n67.5,67.4\n",
        "theta,tilt (deg)\n0,0.02\n22.5,0.021\n45,0.019\n67.5,0.02\n",
        "angle (mdeg)\n0\n22500\n45000\n67500\n",
        "angle (gon)\n0\n25\n50\n75\n",
        "4\n0\n22.5\n45\n67.5\n",
        "4\n1 0\n2 22.5\n3 45\n4 67.5\n",
        "[ 0.  22.5\n 45.  67.5]\n",
        "array([ 0. , 22.5,\n       45. , 67.5])\n",
        "# converted from radians\n0\n22.5\n45\n67.5\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        check_angles(texts[i], 4, (double[]){0, 22.5, 45, 67.5});
    const double whole[] = {0, 60, 120, 180};
    check_angles("0,0\n1,60\n2,120\n3,180\n", 4, whole);
    check_angles("0,60,120,180", 4, whole);
    check_angles("ss1_rx,tilt\n0,0.02\n60,0.021\n120,0.019\n180,0.02\n", 4, whole);
    check_angles("rotation,position\n1,0\n2,60\n3,120\n4,180\n", 4, whole);
    check_angles("# kappa = 45 deg\n0\n1.047198\n2.094395\n3.141593\n", 4, whole);
    check_angles("Projection angles\n0\n1\n2\n", 3, (double[]){0, 1, 2});
    check_angles("# radians\n0\n1.047198\n2.094395\n3.141593\n", 4, whole);
    check_angles("0\n1.047198\n2.094395\n3.141593\n", 4, whole);
    check_angles("# degrees\n0\n1.5\n3\n", 3, (double[]){0, 1.5, 3});
    check_angles("1: 0\n2: 1\n3: 2\n", 3, (double[]){0, 1, 2});
    check_angles("1 0 0.4\n2 60 1.3\n3 120 2.4\n4 180 3.3\n", 4, whole);
    check_angles("0,5\n1,5\n2,5\n", 3, (double[]){0.5, 1.5, 2.5});
    check_angles("angle time\n0 0\n1 90\n2 180\n", 3, (double[]){0, 1, 2});
    check_angles("1: 0\n2: 120\n3: 240\n4: 359.99\n", 3, (double[]){0, 120, 240});
}

static void unclear_lists_are_refused(void **state) {
    (void)state;
    static const struct {
        const char *text, *saying;
    } cases[] = {{"0\n2\n4,5\n", "line 3"},
                 {"0.5\n2.5\n4,5\n6,5\n", "line 3"},
                 {"nan\n1\n2\n", "line 1"},
                 {"angle\n0\nlost\n2\n3\n", "line 3"},
                 {"0\n1\n2\nend\n", "line 4"},
                 {"1,2\n2,4\n3,6\n", "decimal comma"},
                 {"0 0.1\n10 0.7\n20 1.5\n", "which of the 2 columns"},
                 {"set angle,read angle\n0,5\n10,15\n20,25\n", "which of the 2 columns"},
                 {"n,angle\n1,0.5\n2,\n3,2.5\n", "line 3"},
                 {"n,angle\n0,0\n1,22\n2,\n3,66\n", "line 4"},
                 {"n,angle\n1,n/a\n2,1.5\n3,2.5\n", "line 2"},
                 {"n angle\n1 0\n3 45\n2 90\n", "out of order"},
                 {"radians\n0\n90\n180\n", "span 180"},
                 {"degrees or radians\n0\n1\n", "both"},
                 {"index,angle\n0,\n1,\n2,\n", "'angle' is empty"},
                 {"index angle\n0\n1\n2\n", "'angle' is empty"},
                 {"frame;current;angle\n0;1.5;\n1;1.7;\n2;1.6;\n", "'angle' is empty"},
                 {"angle,current\n,1.5\n,1.7\n,1.9\n", "line 2"},
                 {"rotation (encoder counts)\n0\n100\n200\n", "neither degrees"},
                 {"0\n60000\n120000\n", "spans 120000"},
                 {"angles\n", "no line"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double *angles = NULL;
        int64_t count = 0;
        const status result = read_text(cases[i].text, 3, &angles, &count);
        free(angles);
        if (result != STATUS_BAD_INPUT || !strstr(status_message(), cases[i].saying))
            fail_msg("%s\n%s", cases[i].text, result ? status_message() : "was read");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_as_people_write_them),
        cmocka_unit_test(unclear_lists_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
